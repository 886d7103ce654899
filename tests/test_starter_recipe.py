"""The data that starter learns from, on a few invented records."""

import lzma
import random
import re
import unicodedata
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from conftest import EN2ZH, ZH2EN, jsonl, read, write

from ncls_cli.constraints.faults import Standard
from ncls_cli.text.normalization import normalize
from recipes.starter import faithfulness, pairs, sources, stage
from recipes.starter.augmentation import Masker, with_other_numbers
from recipes.starter.cleaning import dictionary_pairs
from recipes.starter.corpora import Corpora
from recipes.starter.examples import ExampleMaker
from recipes.starter.sentences import sentences


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("re\u00adport\u200b ﬁle\u00a0ＢＥＲＴ２", "report file BERT2"),
        ("\u2ed3江\u2f24桥", "长江大桥"),
        ("Zoe\u0308", "Zoë"),
        ("好，（x²）…？👩\u200d🔬", "好，（x²）…？👩\u200d🔬"),
    ],
)
def test_the_normal_form_changes_only_what_a_reader_cannot_see(text, normal):
    assert normalize(text) == normalize(normal) == normal


def test_a_radical_becomes_a_character():
    for radical in map(chr, range(0x2E80, 0x2FD6)):
        assert normalize(radical) == radical or "UNIFIED" in unicodedata.name(normalize(radical))


@pytest.mark.parametrize(
    ("en", "zh", "terms"),
    [
        ("clerk/CL:個|个[ge4]", "店员", [("clerk", "店员")]),
        ("to ask (sb)/variant of 问", "询", [("ask", "询")]),
        ("star", "n. 星, 明星\\n[计] 星号", [("star", "星"), ("star", "明星"), ("star", "星号")]),
    ],
)
def test_a_dictionary_entry_gives_bare_terms(en, zh, terms):
    assert list(dictionary_pairs({"en": en, "zh": zh})) == terms


def test_a_placeholder_stands_for_the_same_thing_on_both_sides():
    mask = Masker([("ferry", "渡轮"), ("late", "迟到")], random.Random(0))
    texts = {
        "document": "Acme's ferry is late: https://a.example/x",
        "target": "Acme的渡轮晚点：https://a.example/x",
    }
    counts = set()
    for _ in range(20):
        masked = mask(texts)
        en, zh = (re.findall(r"\{\d}", text) for text in masked.values())
        assert en == zh and len(set(en)) == len(en) and "late" in masked["document"]
        counts.add(len(en))
    assert counts == {1, 2, 3}


def test_a_pair_with_other_numbers_is_still_a_translation():
    en, zh = "On May 3 they paid $2.5 million for 347 cars.", "他们5月3日花250万美元买了347辆车。"
    rng, changed = random.Random(0), set()
    for _ in range(30):
        other_en, other_zh = with_other_numbers(en, zh, "en", rng)
        assert not Standard(other_en, "en", "zh", is_translation=True).faults(other_zh)
        changed.add(other_en)
    assert len(changed) > 25


def test_joined_sentences_are_still_a_translation_and_none_is_lost():
    write(Path("common-words.jsonl"), [])
    write(Path("lexicon.jsonl"), [])
    names = ["".join(each) for each in product("abcdefgh", repeat=2)]
    given = [{"source": "pud", "en": f"Go {name}.", "zh": f"去{name}。"} for name in names]
    examples = list(sentences(given, ExampleMaker(Path(), "0"), "zh", "en", 1, 1))
    shown = [re.findall("[a-h]{2}", each["document"]) for each in examples]
    assert shown == [re.findall("[a-h]{2}", each["target"]) for each in examples]
    assert Counter(name for own in shown for name in own) == dict.fromkeys(names, 4)
    joined = [each["document"] for each, own in zip(examples, shown, strict=True) if len(own) > 1]
    assert joined and all(text.count("，") == text.count("。") == 1 for text in joined)
    assert all(len(set(own)) == len(own) for own in shown)


def test_faithfulness_counts_numbers_names_and_doubled_words():
    record = {"document": "王伟付了3万元和7元。", "target": "Then Wang Wei paid 30,000 and 7 yuan."}
    records = [{**record, "output": record["target"]}, {**record, "output": "Wang paid paid 7."}]
    expected = {"numbers": 75, "figures": 75, "names": 75, "doubled": 50}
    assert faithfulness.measure(records) == expected


def test_nothing_held_out_or_for_research_only_is_trained_on():
    def story(word, split):
        text = f"The {word} ferry sails again"
        return {
            "split": split,
            "document": f"{text} today.",
            "summary": text,
            "target": f"{word}渡轮今天恢复航行",
        }

    def pair(source, word):
        return {
            "id": f"{source}-1",
            "en": f"The {word} ferry sails again",
            "zh": f"{word}渡轮恢复航行",
        }

    corpora = {
        "dictionary-en-zh": [{"id": "cedict-1", "en": "ferry", "zh": "渡轮"}],
        "news-en-zh": [story("Open", "train"), story("Barred1", "valid"), story("Barred2", "test")],
        "chinaxiv-zh-en": [story("Barred3", "test")],
        "news-zh": [{"document": "Open渡轮今天恢复航行 ...", "summary": "渡轮恢复航行"}],
        "milwatch-zh-en": [story("Barred6", "test")],
        "parallel-more": [pair("world", "Wide"), pair("milwatch", "Barred6")],
        "parallel-wide": [pair("mlqe", "Free"), pair("mlqe", "Barred2")],
        "parallel-en-zh": [pair("news_commentary", "Barred4"), pair("wmt18_20_news", "Barred5")],
    }
    for name, records in corpora.items():
        Path(f"{name}.jsonl.xz").write_bytes(lzma.compress(jsonl(records)))
    for folder, path in (("en2zh", EN2ZH), ("zh2en", ZH2EN)):
        Path(folder).mkdir()
        for place, name in enumerate(
            ("train", "valid", "test", "titles", "cased-titles", "sentences")
        ):
            write(Path(folder, f"{name}.jsonl"), read(path)[place : place + 1])
    given = Corpora(Path(), Path())
    Path("out").mkdir()
    write(Path("out/pairs.jsonl"), given.unseen(pairs.gather(given), "en", "zh"))
    sources.write_all(given, Path("out"))
    stage.write_stage(Path("out"), Path("out/stage"), news_share=1, other_share=1)
    assert "Wide" in Path("out/stage/zh2en/sentences.jsonl").read_text("utf-8")
    files = {path: path.read_text("utf-8") for path in Path("out").rglob("*.jsonl")}
    trained = "".join(text for path, text in files.items() if "valid" not in path.name)
    assert "Open" in trained and "Free" in trained and "Barred" not in trained
    assert set(re.findall(r"Barred\d", "".join(files.values()))) == {"Barred1", "Barred5"}
