from pathlib import Path

import pytest
from conftest import ncls
from hypothesis import given
from hypothesis import strategies as st

from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.text.numerals import find_numerals


def kinds(source, output, *flags, **fields):
    (record,) = ncls(
        "check", *flags, stdin=[{"document": source, "output": output, **fields}]
    ).records
    return [warning["kind"] for warning in record["warnings"]]


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("It cost 7 billion dollars.", "花了70亿美元。", "花了7亿美元。"),
        ("共有三万人参加。", "Some 30,000 came.", "Some 3,000 came."),
        ("共有1亿2000万人。", "There are 120 million.", "There are 102 million."),
        ("Twenty-five died.", "25人死亡。", "二十六人死亡。"),
        ("有三名学生。", "There are three students.", "There are four students."),
        ("It opens on March 5.", "3月5日开放。", "4月5日开放。"),
        ("10月开放。", "It opens in October.", "It opens in November."),
        ("It starts at 3 p.m.", "15:00开始。", "16:00开始。"),
        ("It opens on Monday.", "周一开放。", "周二开放。"),
        ("上涨了百分之十二。", "It rose 12%.", "It rose 21%."),
        ("It rose by 5 dollars, to 30 percent.", "涨至三成。", "上涨5%。"),
        ("It has 6.98 billion users.", "有70亿用户。", "有60亿用户。"),
        ("It has 4,612 rooms.", "有4000多个房间。", "有4000个房间。"),
        ("It opened in 2019.", "2019年开放。", "2020年开放。"),
        ("It has 23 rooms.", "有２３个房间。", "有20个房间。"),
        ("From 7 to 8 million came.", "来了700万至800万人。", "来了70万至800万人。"),
        ("It began in the 1990s.", "始于20世纪90年代。", "始于20世纪80年代。"),
        ("The A3 is shut for COVID-19.", "A3因COVID-19关闭。", "A4因COVID-19关闭。"),
    ],
)
def test_a_number_is_warned_of_only_if_the_source_lacks_it(source, right, wrong):
    assert kinds(source, right) == []
    assert set(kinds(source, wrong)) == {"number"}


@given(st.integers(1, 10**11))
def test_a_chinese_numeral_is_read_as_its_value(number):
    def spelled(value):
        for size, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
            if value >= size:
                rest = value % size
                return (
                    spelled(value // size)
                    + name
                    + ("零" * (rest < size // 10) + spelled(rest) if rest else "")
                )
        return "零一二三四五六七八九"[value]

    assert [numeral.value for numeral in find_numerals(spelled(number))] == [number]


@given(
    st.text("019.,%万亿十三点折成 -/:千多年分之aMk", max_size=20),
    st.text("019.,万十三 -折分之", max_size=20),
)
def test_no_text_breaks_it_and_none_is_warned_of_against_itself(output, source):
    Checker().check([Pair(output, source, "en")])
    assert Checker().check([Pair(output, output)]) == [()]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Sony bought the studio.", "Sony收购了工作室。", []),
        ("Sony bought the studio.", "Nintendo收购了工作室。", ["name"]),
        ("The World Health Organization met.", "WHO开会。", []),
        ("Canada hired Smith.", "The Canadian side hired Jones.", ["name"]),
        ("OpenAI发布了模型。", "So OpenAl released a model.", ["name"]),
        ("The ferry is back.", "渡轮复航复航复航复航了。", ["repetition"]),
        ("渡轮复航了。", "The ferry is back now. The ferry is back now.", ["repetition"]),
        ("The ferry is back.", " … ", ["empty"]),
        ("", "", []),
        ("The ferry is back.", "I'm sorry, but I can't help with that.", ["refusal"]),
        ("The ferry is back.", "抱歉，我无法翻译这段内容。", ["refusal"]),
        ("Sorry, I cannot provide a refund.", "抱歉，我无法提供退款。", []),
    ],
)
def test_each_other_kind(source, output, expected):
    assert kinds(source, output) == expected


def test_the_language_is_checked_where_it_is_known():
    source, same = "The ferry is back in service.", "The ferry is back."
    assert kinds(source, same) == kinds(source, "渡轮复航。", target_lang="zh") == []
    assert (
        kinds(source, same, target_lang="zh")
        == kinds(source, same, "--target-lang", "zh")
        == ["language"]
    )
    assert kinds(source, "", "--field", "target", target=same) == ["language"]


@pytest.mark.parametrize("value", ["auto", "", None])
def test_a_target_lang_that_names_no_language_is_not_checked(value):
    assert kinds("The ferry is back.", "渡轮复航。", target_lang=value) == []


def test_a_back_translation_is_not_expected_in_the_target_language():
    text = "The ferry is back in the bay."
    assert (
        kinds(text, "", "--field", "back_translation", back_translation=text, target_lang="zh")
        == []
    )


@pytest.mark.parametrize(
    ("language", "warned"), [("zh", True), ("zh-CN", True), ("Chinese", True), ("zh-TW", False)]
)
def test_traditional_chinese_is_found_however_simplified_was_asked_for(language, warned):
    found = kinds("The ferry is back.", "渡輪已經恢復運營。", "--target-lang", language)
    assert found == ["language"] * warned


def test_a_summary_may_leave_a_term_out_but_not_change_it():
    Path("terms.tsv").write_text("zh\ten\n红隼湾\tKestrel Bay\n")
    flags, short = ("--glossary", "terms.tsv"), "The Kestrel Bay ferry is back."
    assert kinds(short, "红隼湾渡轮复航。", *flags) == []
    assert kinds(short, "凯斯特雷尔湾渡轮复航。", *flags) == ["glossary"]
    assert (
        kinds(short + " It had been away for repairs to its engines." * 3, "渡轮复航。", *flags)
        == []
    )


def test_earlier_warnings_are_kept_and_count_for_drop():
    earlier = [{"kind": "truncated", "detail": "cut"}]
    records = [{"document": "It is 5.", "output": text} for text in ("是5。", "是6。", "是5。")]
    records[2]["warnings"] = earlier
    once = ncls("check", stdin=records).records
    assert once[2]["warnings"] == earlier and ncls("check", stdin=once).records == once
    result = ncls("check", "--drop", stdin=records)
    assert result.records == once[:1] and "dropped 2 of 3" in result.stderr


def test_translate_and_decode_check_with_a_flag(digits_model):
    flags = "translate", "-m", "cmd:sed s/.*/是6。/", "--check"
    (record,) = ncls(*flags, stdin=[{"document": "It is 5."}]).records
    assert [warning["kind"] for warning in record["warnings"]] == ["number"]
    (record,) = ncls(
        "decode", "-m", digits_model, "--check", stdin=[{"document": "1 " * 300}]
    ).records
    assert "truncated" in [warning["kind"] for warning in record["warnings"]]


def test_an_encoder_finds_the_sentence_that_has_no_passage(checkpoint):
    flags = "--encoder", checkpoint("bert"), "--min-support", 0.9999
    source = "We train a model. It predicts traffic."
    assert kinds(source, "It predicts traffic.", *flags) == []
    assert kinds(source, "It predicts traffic. The data leak.", *flags) == ["unsupported"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("All of the供应商s must send their bills through the portal.", ["language"]),
        ("All suppliers (供应商) must send their bills through the portal.", []),
    ],
)
def test_chinese_left_in_an_english_sentence_is_warned_of(output, expected):
    assert kinds("所有供应商必须通过门户提交账单。", output, target_lang="en") == expected
