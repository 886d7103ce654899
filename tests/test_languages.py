"""Codes and names of languages, and telling which one a text is in."""

import re

import pytest
from conftest import EN2ZH, ncls, read, real_data

from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language, is_traditional, language_name
from ncls_cli.text.script import detect_script

FRENCH = "Le gouvernement a annoncé lundi une hausse des prix de l'électricité."
JAPANESE = "政府は月曜日、電気料金の値上げを発表した。"


@pytest.mark.parametrize(
    ("spelling", "base", "name"),
    [
        *[
            (each, "zh", "Simplified Chinese")
            for each in ("ZH", "zh_CN", "zho_Hans", ">>cmn_Hans<<", "chinese_simplified", "中文")
        ],
        *[
            (each, "zh", "Traditional Chinese")
            for each in ("zh-TW", "zh_HK", "zho_Hant", "chinese_traditional")
        ],
        *[(each, "de", "German") for each in ("German", "deu_Latn", "de_DE", "__de__")],
        ("en_XX", "en", "English"),
        ("swe", "sv", "Swedish"),
        ("thai", "th", "Thai"),
        ("tl", "tl", "Filipino"),
    ],
)
def test_a_language_is_known_by_any_of_its_spellings(spelling, base, name):
    assert (base_language(spelling), language_name(spelling)) == (base, name)
    assert is_traditional(spelling) == name.startswith("Traditional")
    assert "unknown" not in ncls("stats", "--lang", spelling, EN2ZH).stderr


@pytest.mark.parametrize("spelling", ["cn", "chinse", "xx-YY", "?"])
@pytest.mark.parametrize(
    "line", ["score --field target --lang", "translate -m cmd:cat --target-lang"]
)
def test_an_unknown_language_is_warned_of(line, spelling):
    assert f'"{spelling}" is unknown' in ncls(*line.split(), spelling, EN2ZH).stderr


def test_a_name_scores_as_its_code_does():
    records = [{**record, "output": record["target"][2:]} for record in read(EN2ZH)]
    flags = ("score", "--metric", "rouge", "--metric", "bleu", "--per-record", "--lang")
    named, coded = (ncls(*flags, each, stdin=records) for each in ("chinese_simplified", "zh"))
    assert named == coded != ncls(*flags, "en", stdin=records)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FRENCH, "fr"),
        ("Die Regierung hat am Montag höhere Strompreise angekündigt.", "de"),
        ("Правительство повысило цены", "ru"),
        ("정부는 월요일 전기 요금 인상을 발표했다.", "ko"),
        (JAPANESE, "ja"),
        ("東京都知事選挙の結果", "ja"),
        ("ありがとう", "ja"),
        ("动画电影《となりのトトロ》周六在全国各地的影院重新上映，票房超过一亿元。", "zh"),
        ("政府週一宣布調漲電價", "zh"),
        ("用 BERT 做 NER", "zh"),
        ("Merci", "en"),
        ("Angela Merkel visits Rio de Janeiro", "en"),
        ("Half \ud83d a smile", "en"),
        ("3.14 …", None),
    ],
)
def test_a_texts_language(text, language):
    assert identify_language(text) == language


@pytest.mark.parametrize("name", ["ntrex", "wmt22-en-zh", "wmt22-zh-en"])
def test_english_and_chinese_are_never_confused_where_their_scripts_are_not(name):
    sides = ("en", "zh") if name == "ntrex" else ("document", "target")
    texts = [record[side] for record in read(real_data(name)) for side in sides]
    sentences = [each for text in texts for each in ([text] if isinstance(text, str) else text)]
    pairs = [(detect_script(each), identify_language(each)) for each in sentences]
    assert all((script == "zh") == (language == "zh") for script, language in pairs)
    assert sum(script != language for script, language in pairs) < 0.003 * len(pairs)


@pytest.mark.parametrize(
    ("text", "flags", "told"),
    [
        (FRENCH, "", "French into English"),
        (FRENCH, "--target-lang zh", "French into Simplified Chinese"),
        (JAPANESE, "", "Japanese into English"),
        (JAPANESE, "--target-lang zh", "Japanese into Simplified Chinese"),
        ("Merci", "--target-lang en", "its own language into English"),
        ("Regen", "--source-lang German --target-lang zho_Hant", "German into Traditional Chinese"),
    ],
)
def test_an_llm_is_told_the_true_languages(service, text, flags, told):
    asked = ("translate", "-m", "openai:m", "--base-url", service.url, *flags.split())
    ncls(*asked, stdin=[{"document": text}])
    assert f"from {told}." in service.calls[0].body["messages"][0]["content"]


def test_a_round_trip_comes_back_to_the_summarys_own_language(service):
    flags = ("--forward", "google", "--backward", "google", "--base-url", service.url)
    ncls("rtt-filter", *flags, stdin=[{"summary": FRENCH}])
    asked = [(call.body.get("source"), call.body["target"]) for call in service.calls]
    assert asked == [(None, "en"), ("en", "fr")]


@pytest.mark.parametrize(
    "line",
    [
        "decode -m starter",
        "translate -m starter",
        "rtt-filter --forward starter --backward starter --field document --keep-all",
    ],
)
def test_a_model_is_not_given_a_language_that_it_does_not_read(line):
    records = [{"document": text} for text in (FRENCH, JAPANESE, "It rained.", "下雨了。")]
    result = ncls(*line.split(), "--beam", 1, stdin=records, status=1)
    assert [record["document"] for record in result.records] == ["It rained.", "下雨了。"]
    named = re.findall(r"^Error: stdin, line (\d): the text is in (\w+)", result.stderr, re.M)
    assert named == [("1", "French"), ("2", "Japanese")]


@pytest.mark.parametrize(
    ("family", "written", "warned"),
    [("bart", 3, ["2"]), ("marian", 2, ["1"]), ("mbart50", 3, [])],
)
def test_a_checkpoint_says_which_inputs_it_does_not_read(checkpoint, family, written, warned):
    """Only Marian states its language. That BART reads English is a guess."""
    records = [{"document": text} for text in (FRENCH, "下雨了。", "It rained.")]
    result = ncls("decode", "-m", checkpoint(family), stdin=records, status=int(written < 3))
    assert len(result.records) == written
    assert re.findall(r"(\d) of \d inputs do not", result.stderr) == warned
