import pytest
from conftest import EN2ZH, ZH2EN, ncls, read, write

from ncls_cli.errors import NclsError
from ncls_cli.text.script import detect_script
from ncls_cli.text.vocabulary import NEWLINE, UNITS, UNK, Vocabulary
from ncls_cli.text.vocabulary_builder import build_vocabulary

TEXTS = [
    "It rained, so we left (early); didn't we? Yes: 3.5% of U.S. well-known cases cost $1,000.",
    'He said, "Stop it." Then he left.',
    "今天下雨了，我们不去公园。你呢？他说：“好！”（完）",
    "基于BERT的模型：large language model的《综述》",
    "我們在臺灣學習。",
    "First line.\n第二行。\nThird <eos> line.",
]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("unit", UNITS)
def test_detokenising_gives_the_text_back(unit, text):
    vocabulary, _ = build_vocabulary([text], unit, 1000)
    if unit == "word":
        text = text.replace(" <eos>", "")  # no rule can know how symbols were spaced
    ids = vocabulary.encode(text)
    assert vocabulary.decode(ids) == text
    assert ids.count(NEWLINE) == text.count("\n")
    assert min(ids) >= NEWLINE


@pytest.mark.parametrize("unit", UNITS)
def test_spaces_between_chinese_characters_are_dropped(unit):
    vocabulary, _ = build_vocabulary(TEXTS, unit, 1000)
    assert vocabulary.encode("今天 下雨 了 ， 我们") == vocabulary.encode("今天下雨了，我们")


def test_words_are_jieba_words_and_punctuation_stands_apart():
    vocabulary, _ = build_vocabulary(TEXTS, "word", 1000)
    assert vocabulary.pieces("今天我们公园。") == ["今天", "我们", "公园", "。"]
    assert vocabulary.pieces("It rained, didn't we?") == ["It", "rained", ",", "didn't", "we", "?"]


def test_subwords_spell_what_they_never_saw():
    vocabulary, _ = build_vocabulary(TEXTS, "subword", 1000)
    assert vocabulary.decode(vocabulary.encode("龘 B♭ 🙂")) == "龘 B♭ 🙂"
    assert vocabulary.decode(vocabulary.encode("a\ud83db")) == "ab"


@pytest.mark.parametrize("size", [8, 100, 300, 512, 700, 100_000])
def test_any_size_suits_any_corpus(size):
    texts = [record["document"] for path in (EN2ZH, ZH2EN) for record in read(path)]
    vocabulary, coverage = build_vocabulary(texts, "subword", size)
    assert len(vocabulary) == size or 2000 < len(vocabulary) < size
    assert 0 < coverage <= 1


def test_a_line_too_long_for_sentencepiece_still_counts():
    vocabulary, _ = build_vocabulary(["跨语言摘要" * 5000], "subword", 600)
    assert len(vocabulary.encode("跨语言摘要")) <= 3


@pytest.mark.parametrize("unit", UNITS)
def test_a_limit_gives_the_start_of_the_whole_encoding(unit):
    vocabulary, _ = build_vocabulary(TEXTS, unit, 1000)
    for text in (" ".join(TEXTS) * 50, " " * 5000 + TEXTS[0]):
        assert vocabulary.encode(text, 7) == vocabulary.encode(text)[:8]


@pytest.mark.parametrize("unit", UNITS)
def test_the_command_writes_a_file_that_needs_no_other(unit, tmp_path):
    records = [{"document": text, "target": "Z"} for text in TEXTS]
    arguments = ("--unit", unit, "--size", 600, "--field", "document", "--field", "target")
    result = ncls("vocab", *arguments, "--lowercase", stdin=records)
    header, *tokens = result.records
    assert (header["format_version"], header["size"]) == (1, len(tokens))
    loaded = Vocabulary.load(str(write(tmp_path / "vocab.jsonl", result.records)))
    assert loaded.decode(loaded.encode("Z\n" + TEXTS[2])) == "z\n" + TEXTS[2]


def test_the_commonest_tokens_are_kept_and_coverage_is_reported(tmp_path):
    result = ncls(
        "vocab", "--unit", "word", "--size", 8, stdin=[{"document": "d c b a a a b b c a"}]
    )
    assert [record["token"] for record in result.records[-3:]] == ["a", "b", "c"]
    assert "coverage 90.00%" in result.stderr
    assert Vocabulary.load(str(write(tmp_path / "v", result.records))).encode("d") == [UNK]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda records: records[1:], "not a vocabulary"),
        (lambda records: records[:-1], "damaged"),
        (lambda records: [{**records[0], "sentencepiece": "AAAA"}, *records[1:]], "damaged"),
        (lambda records: [{**records[0], "format_version": 99}], "newer"),
    ],
)
def test_a_bad_vocabulary_file_says_what_is_wrong(change, message, tmp_path):
    records = list(build_vocabulary(TEXTS, "subword", 600)[0].to_records())
    with pytest.raises(NclsError, match=message):
        Vocabulary.load(str(write(tmp_path / "v", change(records))))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("基于BERT和GPT的模型", "zh"),
        ("我們在臺灣", "zh"),
        ("The word 北京 means the northern capital", "en"),
        ("Привет, мир", "en"),
        ("12 + 3。", None),
    ],
)
def test_language_is_told_by_script(text, language):
    assert detect_script(text) == language
