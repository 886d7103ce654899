"""Hints are right, reach the model, and teach it to write what it could not have learned."""

import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from itertools import permutations
from pathlib import Path
from statistics import fmean

import pytest
import torch
from conftest import ncls, write
from training import load_folder, train

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.hints.amounts import in_chinese, in_english
from ncls_cli.hints.finding import find_hints, quantity_hints
from ncls_cli.hints.hint import Hint, encode_with_hints, without_hints
from ncls_cli.hints.spelling import KnownNames
from ncls_cli.hints.tables import read_lines
from ncls_cli.model.folder import load_config
from ncls_cli.text.numerals import find_numerals
from ncls_cli.training.hinting import Hinter
from recipes.hints.attested import attested_spellings
from recipes.hints.mining import mined_names
from recipes.hints.names import choose_names, inner_words
from recipes.hints.references import with_references_resolved
from recipes.hints.spellings import name_costs
from recipes.hints.transliteration import syllable_table


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("12月9日对3000亿美元商品加税", {"12月9日": "December 9", "3000亿美元": "$300 billion"}),
        ("约3至5万人", {"3至5万": "30,000 to 50,000"}),
        ("上世纪80年代，下午3点半", {"上世纪80年代": "1980s", "下午3点半": "3:30 p.m."}),
        ("列车12时55分到站", {"12时55分": "12:55"}),
        ("千万不要在农历八月十五日迟到", {}),
        ("On 3 May 2019 it paid £2.5m.", {"3 May 2019": "2019年5月3日", "£2.5m": "250万英镑"}),
        ("Millions ran 5m for May.", {}),
    ],
)
def test_amounts_and_dates_are_converted(text, hints):
    found = quantity_hints(text, "zh" if text[0] > "z" or "月" in text else "en")
    assert {text[h.start : h.end]: h.translation for h in found if h.certain} == hints


def test_an_amount_keeps_its_value_in_both_languages():
    rng = random.Random(0)
    for _ in range(300):
        value = Decimal(rng.randint(1, 99_999)).scaleb(rng.randint(-2, 10))
        for written in (in_chinese(value), in_english(value)):
            (numeral,) = find_numerals(written)
            assert numeral.value == pytest.approx(float(value), rel=1e-12), written


def test_a_name_is_a_guess_and_gives_way_to_the_users_term():
    text = "县长曾小明说，他去过伦敦。"
    found = find_hints(text, "zh", "en")
    assert [(h.translation, h.certain) for h in found] == [
        ("Zeng Xiaoming", False),
        ("London", False),
    ]
    term = Hint(2, 5, "Tsang Siu-ming", certain=True)
    assert find_hints(text, "zh", "en", [term]) == [term, found[1]]


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("俄罗斯、越南和匈牙利", ["Russia", "Vietnam", "Hungary"]),
        ("他从成都到了山西和内蒙古。", ["Chengdu", "Shanxi", "Inner Mongolia"]),
        ("发展中国家很多。", []),
        ("推迟实施奥巴马的计划", ["Obama"]),
        ("去年古兹曼在特古西加尔巴被捕。", ["Guzman", "Tegucigalpa"]),
        ("另一名佩洛索斯的头目", ["Pelosos"]),  # and not the famous Pelosi
        ("蓬佩奥说，武契奇有一辆皮卡。", ["Pompeo", "Vucic"]),
        ("穆里尼奥说，特纳在温布利。", ["Mourinho", "Turner", "Wembley"]),  # the dictionary's words
        ("教练卡特赖特和麦卡利斯特都来了。", ["Cartwright", "McAllister"]),
        ("皮斯托利斯因谋杀入狱。", ["Pistorius"]),
        ("民警将犯罪嫌疑人王某抓获。", ["Wang"]),
        ("五角大楼和欧足联", ["Pentagon", "UEFA"]),
        (
            "韩国、朝鲜、斯里兰卡和吉隆坡",
            ["South Korea", "North Korea", "Sri Lanka", "Kuala Lumpur"],
        ),
        ("哈哈，东方的汉堡。", []),
        ("安保人员坐大巴到达了海拔很高的地方。", []),
        ("数十万人和几亿元", ["hundreds of thousands", "hundreds of millions"]),
        ("人数百分之百地增加，十几万", []),
    ],
)
def test_names_and_vague_amounts_are_found_whole(text, hints):
    exact = quantity_hints(text, "zh")
    assert [h.translation for h in find_hints(text, "zh", "en") if h not in exact] == hints


@pytest.mark.parametrize("apostrophe", "'’")
def test_a_name_is_found_with_either_apostrophe(apostrophe):
    (hint,) = find_hints(f"the People{apostrophe}s Republic of China", "en", "zh")
    assert hint.translation == "中华人民共和国"


def test_a_spelling_is_learned_only_where_translators_agree():
    texts = [
        ("洛马琴科说", "then Lomachenko told Reuters"),
        ("他问洛马琴科", "he asked Lomachenko"),
    ]
    texts += [("一辆皮卡", "a pickup from Peking"), *[("一辆皮卡", "a pickup")] * 2]
    pairs = [{"zh": zh, "en": en} for zh, en in texts]
    assert attested_spellings(pairs, inner_words(pairs)) == {"洛马琴科": "Lomachenko", "皮卡": ""}


def test_of_two_words_beside_a_name_the_one_that_sounds_like_it_is_its_spelling():
    texts = [("萨尔维尼说", "the Italian Salvini said")] * 2
    texts += [
        ("卡尔·里克", f"and {name} came") for name in ("Carl", "Carl", "Karl", "Karl", "Karl")
    ]
    pairs = [{"zh": zh, "en": en} for zh, en in texts]
    spellings = attested_spellings(pairs, inner_words(pairs))
    assert (spellings["萨尔维尼"], spellings["卡尔"]) == ("Salvini", "Karl")


def test_a_known_name_is_found_by_its_sound_and_then_by_how_common_it_is():
    costs = name_costs(
        listed=["filips"],
        frequencies={"phillips": 1e-5, "philips": 1e-6, "fillips": 1e-5, "walker": 1e-5},
        written=Counter({"fillips": 90, "Phillips": 3}),
    )
    assert "fillips" not in costs
    assert KnownNames.of(costs).spell("菲利普斯") == "phillips"
    assert KnownNames.of(costs).spell("巴塞罗那") is None


def test_the_shipped_names_are_in_the_order_that_their_search_needs():
    lines = read_lines("spellings")
    assert lines == sorted(lines)


def test_the_list_of_names_has_the_whole_word_that_translators_use():
    entries = [
        {"id": "ecdict-1", "en": "Rus", "zh": "俄罗斯"},
        {"id": "cedict-1", "en": "Russia", "zh": "俄罗斯"},
        {"id": "cedict-2", "en": "see 山西省[Shan1 xi1 Sheng3]", "zh": "山西"},
        {"id": "cedict-3", "en": "Shanxi Province, capital Taiyuan", "zh": "山西省"},
        {"id": "ecdict-2", "en": "Hollywood", "zh": "美国电影界"},
    ]
    english = ["to Russia", "a Russian", "the Russians", "to Shanxi"]
    pairs = [{"en": en, "zh": "去山西" if "Shanxi" in en else "去俄罗斯"} for en in english]
    names = choose_names(with_references_resolved(entries), pairs, inner_words(pairs))["zh"]
    assert (names["俄罗斯"], names["山西"]) == ("Russia", "Shanxi")
    assert "美国电影界" not in names


def test_the_list_of_names_prefers_the_whole_name_to_a_word_of_it():
    entries = [
        {"id": "ecdict-1", "en": "Gasse", "zh": "高地巷"},
        {"id": "cedict-1", "en": "the Hohe Gasse", "zh": "高地巷"},
    ]
    pairs = [{"en": "in Hohe Gasse", "zh": "在高地巷"}] * 9 + [{"en": "in Gasse", "zh": "在高地巷"}]
    assert choose_names(entries, pairs, inner_words(pairs))["zh"] == {"高地巷": "Hohe Gasse"}


def test_a_name_is_mined_only_if_its_words_explain_it():
    contexts = [("访问", "后"), ("离开", "时"), ("看见", "了"), ("喜欢", "。")]
    names = [("Green Island", "绿岛"), ("Petontan", "佩通坦"), ("Novichok", "神经毒剂")]
    pairs = [{"en": f"we saw {en}", "zh": a + zh + b} for en, zh in names for a, b in contexts]
    pairs += [{"en": "we saw Red Lake", "zh": "访问红湖后"}] * 4  # reprints of one story
    mined = mined_names(pairs, inner_words(pairs), [], {"en": {"Petontan": "罗马"}, "zh": {}})
    assert mined["zh"] == {"绿岛": "Green Island", "佩通坦": "Petontan"}
    assert mined["en"] == {"Green Island": "绿岛"}


def test_the_letters_of_each_character_are_learned_from_whole_names():
    syllables = {"巴": "ba", "克": "k", "斯": "s", "兰": "lan", "托": "to"}
    names = ["".join(each) for each in permutations(syllables, 3)]
    table = syllable_table([("".join(map(syllables.get, name)), name) for name in names])
    for character, letters in syllables.items():
        _, *rows = (row.split() for row in table[character].split(","))
        assert min(rows, key=lambda row: float(row[2]))[0] == letters


def test_only_a_translation_is_given_the_uncommon_words():
    for text, languages, word in (
        ("我们看见了护卫舰。", ("zh", "en"), "frigate"),
        ("We saw the frigates.", ("en", "zh"), "护卫舰"),
    ):
        assert not find_hints(text, *languages)
        assert [h.translation for h in find_hints(text, *languages, words=True)] == [word]


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("up 14 per cent, or 3.5 %", {"14 per cent": "14%", "3.5 %": "3.5%"}),
        ("won 4-1 on the 16th, aged 23.", {"4-1": "4-1", "16th": "16", "23": "23"}),
        ("30,000km for $5 million", {"30,000": "30,000", "$5 million": "500万美元"}),
        ("{0} has 5G, 2.4G and E200 for covid-19", {}),
        ("以12-10获胜，增长了12.93%", {"12-10": "12-10", "12.93%": "12.93%"}),
    ],
)
def test_a_translation_is_given_each_plain_figure(text, hints):
    languages = ("en", "zh") if text.isascii() else ("zh", "en")
    found = find_hints(text, *languages, figures=True)
    assert {text[h.start : h.end]: h.translation for h in found if h.certain} == hints
    assert all(h.translation == "500万美元" for h in find_hints(text, *languages))


@pytest.mark.parametrize(
    ("reference", "share"), [("2019年有二十人", 0.13), ("2019年有20人", 0.9), ("20人", 0.9)]
)
def test_training_seldom_shows_a_figures_hint_unless_the_reference_has_it(reference, share):
    task = replace(load_config(STARTER_FOLDER).tasks["mt-en2zh"], hints_figures=True)
    hinter, rng = Hinter(task, []), random.Random(0)
    inputs = [hinter.encode("20 came", reference, lambda *_: [9], 50, rng) for _ in range(400)]
    assert fmean(task.hint_marks[0] in ids for ids in inputs) == pytest.approx(share, abs=0.05)


def test_the_text_can_be_read_back_from_between_its_hints():
    def encode(text, limit):
        return [ord(each) for each in text][: limit + 1]

    text, marks = "王伟5月3日花了2万元", [10, 11, 12, 13]
    ids = encode_with_hints(text, find_hints(text, "zh", "en"), encode, marks, 200)
    assert "20,000 yuan" in "".join(map(chr, ids))
    assert "".join(map(chr, without_hints(ids, marks))) == text
    assert encode_with_hints(text, find_hints(text, "zh", "en"), encode, marks, 9) == ids[:10]


def test_a_model_learns_to_write_a_term_from_its_hint():
    """Each word is translated at random, so that only its hint tells how."""
    rng, characters = random.Random(0), "山水火木金土日月"
    words = ["apple", "house", "river", "stone"]
    terms = [{"en": word, "zh": each} for word in words for each in characters]
    pairs = [{"document": f"the {t['en']}", "target": f"那{t['zh']}"} for t in terms * 40]
    rng.shuffle(pairs)
    write(Path("terms.jsonl"), terms)
    flags = "--mode mt --source-lang en --target-lang zh --glossary terms.jsonl --steps 120"
    train(flags, stdin=pairs)
    for character in characters[:4]:
        Path("own.csv").write_text(f"en,zh\nriver,{character}\n", "utf-8")
        command = ["translate", "-m", "model", "--glossary", "own.csv", "--unconstrained"]
        assert ncls(*command, stdin=[{"document": "the river"}]).outputs == [f"那{character}"]


def test_weights_stored_as_int8_are_within_half_a_step_of_the_full_ones():
    train("--steps 3 --out full")
    train("--steps 3 --out small --set weights_dtype=int8")
    full, small = (load_folder(name).network.weights() for name in ("full", "small"))
    for name, tensor in full.items():
        step = tensor.abs().amax(-1, keepdim=True) / 127 if tensor.ndim == 2 else torch.zeros(())
        assert ((small[name] - tensor).abs() <= 0.501 * step).all(), name
    sizes = [Path(name, "model.safetensors").stat().st_size for name in ("full", "small")]
    assert sizes[1] < 0.35 * sizes[0]
    train("--init small --steps 1 --out tuned")
