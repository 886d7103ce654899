"""A pretrained checkpoint must do here what it does in transformers."""

import json
import shutil

import pytest
import torch
from checkpoints import FAMILIES
from conftest import EN2ZH, ncls, read
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.models import Models
from ncls_cli.backends.seq2seq import EngineGenerator
from ncls_cli.model.pretrained.checkpoint import read_pretrained
from ncls_cli.model.pretrained.conversion import open_checkpoint
from ncls_cli.model.storage import load_model
from ncls_cli.model.transformer import pad

TITLES = [record["summary"] for record in read(EN2ZH)[:12]]
RECORDS = [{"document": title} for title in TITLES]


def theirs(folder, family, texts=TITLES, prefix=""):
    """The network, the tokenizer, and the arguments that each family's own docs give generate."""
    multilingual = {"mbart": "en_XX", "mbart50": "en_XX", "nllb": "eng_Latn"}
    settings = {"src_lang": multilingual[family]} if family in multilingual else {}
    tokenizer = AutoTokenizer.from_pretrained(folder, **settings)
    prefix = ">>cmn_Hans<< " if family == "marian" else prefix
    arguments = dict(tokenizer([prefix + t for t in texts], padding=True, return_tensors="pt"))
    if family in multilingual:
        key = "decoder_start_token_id" if family == "mbart" else "forced_bos_token_id"
        arguments[key] = tokenizer.convert_tokens_to_ids(
            "zho_Hans" if family == "nllb" else "zh_CN"
        )
    return AutoModelForSeq2SeqLM.from_pretrained(folder).eval(), tokenizer, arguments


def their_outputs(folder, family, prefix="", **settings):
    network, tokenizer, arguments = theirs(folder, family, prefix=prefix)
    generated = network.generate(**arguments, **settings)
    return [text.strip() for text in tokenizer.batch_decode(generated, skip_special_tokens=True)]


def our_outputs(folder, *flags, records=RECORDS):
    flags = ("--precision", "fp32", "--unconstrained", *flags)
    return ncls("decode", "-m", folder, *flags, stdin=records).outputs


def changed_copy(folder, tmp_path, file, **changes):
    copy = shutil.copytree(folder, tmp_path / "changed")
    (copy / file).write_text(json.dumps({**json.loads((copy / file).read_text()), **changes}))
    return copy


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_logits_match(checkpoint, family, device):
    network, _, arguments = theirs(checkpoint(family), family)
    pretrained, model = open_checkpoint(str(checkpoint(family)))
    task = pretrained.in_our_ids(pretrained.task("mt", "en", "zh"))
    tokenizer = model.vocabularies[model.config.source_vocabulary]
    sources = pad([[*task.source_start, *tokenizer.encode(t), *task.source_end] for t in TITLES])
    spare = range(len(tokenizer), network.config.vocab_size)  # mBART's mask token keeps its row
    rows = torch.tensor([*tokenizer.their_ids, *spare])
    assert rows[sources].equal(arguments["input_ids"])
    torch.manual_seed(0)
    inputs = torch.randint(4, len(rows), (len(TITLES), 9))
    expected = network(rows[sources], arguments["attention_mask"], rows[inputs]).logits
    ours = load_model(model).network.to(device)
    decoder = ours.decoder(task.decoder)
    states = decoder(inputs.to(device), ours.encoder(sources.to(device)))
    found = decoder.head.log_probs(states, None).cpu()
    torch.testing.assert_close(found, expected[:, :, rows].log_softmax(2), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--beam 1", {"num_beams": 1}),
        ("--beam 2 --length-penalty 0.3", {"num_beams": 2, "length_penalty": 0.3}),
        ("--no-repeat-ngram 1", {"no_repeat_ngram_size": 1}),
    ],
)
def test_outputs_match(checkpoint, family, flags, settings):
    folder = checkpoint(family)
    assert isinstance(Models().open(str(folder)), EngineGenerator)
    expected = their_outputs(folder, family, **settings)
    assert len(set(expected)) > 3, "the checkpoint ignores its input"
    assert our_outputs(folder, *flags.split()) == expected


@pytest.mark.parametrize("family", ["marian", "mbart50", "nllb"])
def test_translate_writes_what_decode_does(checkpoint, family):
    flags = ("-m", checkpoint(family), "--precision", "fp32", "--unconstrained")
    translated = ncls("translate", *flags, stdin=RECORDS)
    assert translated.outputs == their_outputs(checkpoint(family), family)


@pytest.mark.parametrize(
    ("flags", "prefix", "settings"),
    [
        ([], "summarize: ", {"num_beams": 3, "max_length": 9}),
        (["--task", "mt", "--target-lang", "de"], "translate English to German: ", {}),
        (["--prompt", "title in {source}:"], "title in English: ", {}),
        (["--prompt", "", "--beam", "2"], "", {"num_beams": 2}),
    ],
)
def test_t5_takes_a_task_prefix_and_its_settings(checkpoint, flags, prefix, settings):
    expected = their_outputs(checkpoint("t5"), "t5", prefix, **settings)
    assert len(set(expected)) > 3, "the checkpoint ignores its input"
    assert our_outputs(checkpoint("t5"), *flags) == expected


@pytest.mark.parametrize("flags", [[], ["--beam", "1"]])
def test_the_adapter_lists_hypotheses(checkpoint, flags):
    result = ncls("decode", "-m", checkpoint("t5"), "--nbest", 3, *flags, stdin=RECORDS)
    for record in result.records:
        hypotheses = record["nbest"][0]["hypotheses"]
        assert hypotheses[0]["text"] == record["output"]
        assert hypotheses == sorted(hypotheses, key=lambda each: -each["score"])
    assert max(len(record["nbest"][0]["hypotheses"]) for record in result.records) == 3


def test_a_setting_that_our_search_lacks_is_left_to_transformers(checkpoint, tmp_path):
    folder = changed_copy(
        checkpoint("bart"), tmp_path, "generation_config.json", repetition_penalty=3.0
    )
    assert isinstance(Models().open(str(folder)), AdapterGenerator)
    assert our_outputs(folder) == their_outputs(folder, "bart") != our_outputs(checkpoint("bart"))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("text", ["a </s> b <pad>", ">>yue<< en_XX model", ">> the model << a"])
def test_a_users_text_holds_no_special_token(checkpoint, family, text):
    _, model = open_checkpoint(str(checkpoint(family)))
    tokenizer = model.vocabularies[model.config.source_vocabulary]
    reference = AutoTokenizer.from_pretrained(checkpoint(family))
    tokens = reference.convert_ids_to_tokens(
        [tokenizer.their_ids[i] for i in tokenizer.encode(text)]
    )
    assert not {"</s>", "<pad>", ">>yue<<", "en_XX"} & set(tokens)
    assert ("model" in text) == ("model" in tokenizer.decode(tokenizer.encode(text)))


def test_marian_is_told_which_chinese_to_write(checkpoint):
    marian, _ = read_pretrained(str(checkpoint("marian")))
    for language, tag in (("zh", ">>cmn_Hans<<"), ("zh-TW", ">>cmn_Hant<<"), ("yue", ">>yue<<")):
        frame = marian.task("mt", "en", language)
        assert marian.tokenizer.convert_ids_to_tokens(frame.source_start) == [tag]


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_an_input_beyond_the_positions_is_cut_and_counted(checkpoint, family):
    records = [{"document": "model " * 2000}, {"document": ""}]
    result = ncls("decode", "-m", checkpoint(family), stdin=records)
    assert "1 of 1 inputs were truncated" in result.stderr
    assert result.outputs[1] == ""


@pytest.mark.parametrize("family", ["marian", "t5"])
def test_a_translation_that_never_ends_is_cut_and_counted(checkpoint, family, tmp_path):
    folder = changed_copy(checkpoint(family), tmp_path, "generation_config.json", max_length=150)
    flags = ("-m", folder, "--prompt", "", "--min-length", 70, "--nbest", 2)
    result = ncls("translate", *flags, stdin=[{"document": "A model"}])
    assert "1 of 1 outputs were cut" in result.stderr
    assert result.records[0]["nbest"][0]["hypotheses"][0]["features"]["length"] == 70


@pytest.mark.parametrize(
    ("family", "flags", "status", "message"),
    [
        ("marian", "--target-lang en", 2, "no task into en; its tasks are mt (en to yue or zh)"),
        ("marian", "--target-lang sv", 2, "no task into sv"),
        ("marian", "--source-lang zh", 2, "no task from zh"),
        ("mbart50", "--target-lang en", 2, "give --source-lang"),
        ("mbart50", "--target-lang xx", 2, "no task into xx"),
        ("bart", "", 0, "cannot be told which language"),
    ],
)
def test_no_language_is_ignored_quietly(checkpoint, family, flags, status, message):
    arguments = ("translate", "-m", checkpoint(family), *flags.split())
    assert message in ncls(*arguments, stdin=RECORDS[:1], status=status).stderr


@pytest.mark.parametrize("key", ["decoder_start_token_id", "forced_bos_token_id"])
def test_a_fine_tuned_mbart_keeps_its_own_language(checkpoint, tmp_path, key):
    network, tokenizer, arguments = theirs(checkpoint("mbart"), "mbart")
    romanian = {key: tokenizer.convert_tokens_to_ids("ro_RO")}
    folder = changed_copy(checkpoint("mbart"), tmp_path, "generation_config.json", **romanian)
    del arguments["decoder_start_token_id"]
    generated = network.generate(**arguments, **romanian)
    expected = tokenizer.batch_decode(generated, skip_special_tokens=True)
    assert our_outputs(folder) == list(map(str.strip, expected)) != our_outputs(checkpoint("mbart"))


def test_a_missing_weight_is_not_replaced_by_a_random_one(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint("bart"), tmp_path / "damaged")
    weights = load_file(folder / "model.safetensors")
    del weights["model.encoder.layers.1.fc1.weight"]
    save_file({k: v.clone() for k, v in weights.items()}, folder / "model.safetensors")
    assert "layers.1.fc1.weight" in ncls("decode", "-m", folder, stdin=RECORDS, status=1).stderr


@pytest.mark.parametrize("family", ["marian", "bart"])
def test_missing_tokenizer_files_are_an_error(checkpoint, family, tmp_path):
    only_network = shutil.ignore_patterns("tok*", "vocab*", "merges*", "*.spm")
    folder = shutil.copytree(checkpoint(family), tmp_path / "bare", ignore=only_network)
    assert str(folder) in ncls("decode", "-m", folder, stdin=RECORDS, status=1).stderr
