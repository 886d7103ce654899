"""Real weights against transformers: `make test-pretrained`. It downloads 4 GB.

A model that cannot be downloaded fails its test. Leave one out with ONLY="not opus".
"""

import os

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read, real_data
from training import load_folder
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

pytestmark = pytest.mark.skipif(
    not os.environ.get("NCLS_TEST_DOWNLOADS"), reason="make test-pretrained runs this"
)


def assert_same_outputs(name, texts, prefix="", flags=()):
    tokenizer = AutoTokenizer.from_pretrained(name)
    network = AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32")
    expected = []
    for text in texts:
        inputs = tokenizer(prefix + text, truncation=True, max_length=1024, return_tensors="pt")
        (generated,) = network.generate(**inputs)
        expected.append(tokenizer.decode(generated, skip_special_tokens=True).strip())
    del network
    records = [{"document": text} for text in texts]
    ours = ncls(
        "decode", "-m", name, "--precision", "fp32", "--unconstrained", *flags, stdin=records
    ).outputs
    assert all(expected) and ours == expected


def test_bart_large_cnn():
    documents = [" ".join(record["en"]) for record in read(real_data("ntrex"))[:20]]
    assert_same_outputs("facebook/bart-large-cnn", documents)


@pytest.mark.parametrize(
    ("pair", "examples", "tag"), [("en-zh", EN2ZH, ">>cmn_Hans<< "), ("zh-en", ZH2EN, "")]
)
def test_opus_mt(pair, examples, tag):
    titles = [record["summary"] for record in read(examples)]
    # Given a limit, we do not bound an output by its source's length, as transformers does not.
    assert_same_outputs(f"Helsinki-NLP/opus-mt-{pair}", titles, tag, ["--max-length", 510])


@pytest.mark.parametrize(
    "encoder",
    ["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/xlm-roberta-base"],
)
def test_a_real_encoder_puts_translations_close_together(encoder):
    flags = ("--init-embeddings", encoder, "--steps", 1, "--source-vocab-size", 20_000)
    ncls("train", "--preset", "small", "--batch-tokens", 256, *flags, EN2ZH)
    model = load_folder("model")
    (vocabulary,) = model.vocabularies.values()
    table = model.network.encoder.embedding.weight
    english, chinese = (
        table[[vocabulary.tokens.index(word) for word in words.split()]]
        for words in ("▁data ▁language ▁network ▁model", "数据 语言 网络 模型")
    )
    assert (english @ chinese.T).argmax(dim=1).tolist() == [0, 1, 2, 3]
