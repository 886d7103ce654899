"""Corpora of many language pairs, from the manual's import lines to a score for each pair."""

import json
import re
import shutil
from itertools import chain
from pathlib import Path

import pytest
import transformers
from conftest import ROOT, ncls, write

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.text.chinese import to_script_of
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import is_language, language_code

ENGLISH, CHINESE = "The ferry is back.", "渡轮复航。"


def imported(word):
    (line,) = (
        each
        for each in (ROOT / "docs" / "corpora.md").read_text("utf-8").splitlines()
        if each.startswith("ncls import") and word in each
    )
    words = line.partition(" > ")[0].split()[1:]
    expanded = [sorted(Path().glob(each)) if "*" in each else [each] for each in words]
    return ncls(*chain(*expanded)).records


def test_crosssum_is_decoded_and_scored_by_pair():
    Path("CrossSum").mkdir()
    pairs = [
        ("chinese_simplified", "english"),
        ("english", "chinese_traditional"),
        ("english", "english"),
    ]
    for source, target in pairs:
        text, summary = (ENGLISH if name == "english" else CHINESE for name in (source, target))
        write(
            Path(f"CrossSum/{source}-{target}_test.jsonl"),
            [{"source_url": "u", "text": text, "summary": summary}],
        )
    records = imported("crosssum")
    languages = [("zh", "en"), ("en", "zh-Hant"), ("en", "en")]
    assert [(record["source_lang"], record["target_lang"]) for record in records] == languages
    assert (records[0]["document"], records[0]["target"]) == (
        CHINESE,
        ENGLISH,
    ) and "summary" not in records[0]
    decoded = ncls("decode", "-m", "starter", "--precision", "fp32", stdin=records).records
    for record, (_, target) in zip(decoded, languages, strict=True):
        flags = ("-m", "starter", "--precision", "fp32", "--target-lang", target)
        assert ncls("decode", *flags, stdin=[{"document": record["document"]}]).outputs == [
            record["output"]
        ]
    rows = ncls("score", "--by", "source_lang", "--by", "target_lang", stdin=decoded).records
    assert [(row["source_lang"], row["target_lang"]) for row in rows] == languages
    assert (
        "its languages"
        in ncls("import", "--format", "crosssum", write(Path("a.jsonl"), []), status=1).stderr
    )


def test_the_other_corpora_get_their_languages():
    for folder in ("chinese", "XMediaSum40k", "test"):
        Path(folder).mkdir()
    Path("chinese/test.src.zh").write_text(f"{CHINESE}\n", "utf-8")
    Path("chinese/test.tgt.en").write_text(f"{ENGLISH}\n", "utf-8")
    into_english = {"source_lang": "zh", "target_lang": "en", "target": ENGLISH}
    assert imported("test.src.zh") == [{"id": 1, "document": CHINESE, **into_english}]
    dialogue = {"dialogue": "A: Back?\r\nB: Yes.", "summary": ENGLISH, "summary_zh": CHINESE}
    Path("XMediaSum40k/test.json").write_text(json.dumps([dialogue], indent=1))
    (record,) = imported("XMediaSum40k")
    assert record == {
        "document": dialogue["dialogue"],
        "summary": ENGLISH,
        "target": CHINESE,
        "source_lang": "en",
        "target_lang": "zh",
    }
    sections = [
        {"title": "历史", "section_level": 1, "content": ""},
        {"title": "近年", "content": CHINESE},
    ]
    write(
        Path("test/zh-en.jsonl"),
        [
            {
                "src_title": "渡轮",
                "src_document": sections,
                "src_summary": "复航",
                "tgt_title": None,
                "tgt_summary": ENGLISH,
            }
        ],
    )
    assert imported("xwikis") == [
        {"title": "渡轮", "document": f"历史\n近年\n{CHINESE}", "summary": "复航", **into_english}
    ]


def test_all_of_crosssums_languages_are_known_and_told_apart():
    names = re.split(
        " ",
        "amharic arabic azerbaijani bengali burmese chinese_simplified chinese_traditional english "
        "french gujarati hausa hindi igbo indonesian japanese kirundi korean kyrgyz marathi nepali "
        "oromo pashto persian pidgin portuguese punjabi russian scottish_gaelic serbian_cyrillic "
        "serbian_latin sinhala somali spanish swahili tamil telugu thai tigrinya turkish ukrainian "
        "urdu uzbek vietnamese welsh yoruba",
    )
    codes = set(map(language_code, names))
    assert len(codes) == 45 and all(map(is_language, codes)) and not codes & {*names}


def test_a_flag_comes_before_a_record_and_a_pipeline_keeps_its_direction(service):
    def asked(record, *flags):
        ncls("translate", "-m", "google", "--base-url", service.url, *flags, stdin=[record])
        return service.calls[-1].body["target"]

    record = {"document": ENGLISH, "source_lang": "en", "target_lang": "de"}
    assert (asked(record), asked(record, "--target-lang", "fr")) == ("de", "fr")
    assert asked(record | {"output": ENGLISH}) == "de"
    assert asked(record | {"output": CHINESE, "target_lang": "zh"}) == "en"
    assert asked(record | {"target_lang": None, "source_lang": "auto"}) == "zh-CN"


def test_a_pair_that_the_model_lacks_is_a_warning():
    result = ncls(
        "decode", "-m", "starter", "--check", stdin=[{"document": ENGLISH, "target_lang": "de"}]
    )
    assert "en to de" in result.stderr and result.records[0]["warnings"][0]["kind"] == "language"


@pytest.mark.parametrize(
    ("text", "target", "name"),
    [
        (ENGLISH, None, "chinese_simplified"),
        ("机器翻译", None, "english"),
        (ENGLISH, "zh-TW", "chinese_traditional"),
        (ENGLISH, "sr-Latn", "serbian_latin"),
        (ENGLISH, "sr", "serbian_cyrillic"),
    ],
)
def test_mt5_for_crosssum_starts_with_its_targets_token(
    checkpoint, monkeypatch, text, target, name
):
    folder, starts = checkpoint("crosssum"), []
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    start = tokenizer.convert_tokens_to_ids(
        network.config.task_specific_params["langid_map"][name][1]
    )
    (row,) = network.generate(**tokenizer(text, return_tensors="pt"), decoder_start_token_id=start)
    generate = type(network).generate
    monkeypatch.setattr(
        type(network),
        "generate",
        lambda *a, **k: starts.append(k["decoder_start_token_id"]) or generate(*a, **k),
    )
    record = {"document": text, "target_lang": target}
    result = ncls("decode", "-m", folder, "--precision", "fp32", stdin=[record])
    expected = tokenizer.decode(row[1:], skip_special_tokens=True).strip()
    assert starts == [start] and "cannot be told" not in result.stderr
    assert result.outputs == [
        to_script_of(target or "en", expected) if target == "zh-TW" else expected
    ]


@pytest.mark.parametrize(
    ("source", "target", "output", "expected"),
    [
        ("de", "en", "Merkel besucht Paris.", ("de", "en")),
        ("de", "en", "The ferry is back in service after a long winter of repairs.", ("en", "de")),
        ("zh", "zh-Hant", CHINESE, ("zh", "zh-Hant")),
        ("zh", "en", ENGLISH, ("en", "zh")),
        ("ru", "zh", CHINESE, ("zh", "ru")),
    ],
)
def test_an_output_is_translated_only_between_the_records_languages(
    source, target, output, expected
):
    record = {"source_lang": source, "target_lang": target}
    assert Direction().with_record(record, "output", output, translates=True) == Direction(
        *expected
    )


def test_a_records_languages_never_turn_a_summary_into_a_translation():
    shutil.copytree(STARTER_FOLDER, "model")
    config = json.loads(Path("model/config.json").read_bytes())
    config["tasks"] = {name: config["tasks"][name] for name in ("ms-en", "mt-en2zh")}
    Path("model/config.json").write_text(json.dumps(config))
    record = {"document": ENGLISH, "source_lang": "en", "target_lang": "zh"}
    unnamed, named = (ncls("decode", *flags, stdin=[record]) for flags in ([], ["--task", "ms-en"]))
    assert unnamed.outputs == named.outputs and named.outputs[0].isascii()
    assert "cannot do" in unnamed.stderr and "cannot do" not in named.stderr


def test_bleu_takes_its_tokens_from_the_records_language():
    record = {"output": "フェリーが戻りました。", "target": "フェリーは戻りました。"}
    (own,) = ncls("score", "--metric", "bleu", stdin=[record | {"target_lang": "ja"}]).records
    assert (
        own["bleu"]
        == ncls("score", "--metric=bleu", "--lang=ja", stdin=[record]).records[0]["bleu"]
    )
