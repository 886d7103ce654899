"""The HTML page, as a parser sees it."""

from pathlib import Path

import lxml.html
import pytest
from conftest import ROOT, jsonl, ncls
from hypothesis import given
from hypothesis import strategies as st

from ncls_cli.digest.page import render_digest

STORY = {
    "id": "inbox/trade.html",
    "title": "贸易额创新高",
    "output_title": "Trade hits a record",
    "date": "2024-03-05",
    "url": "https://www.news.example/trade?a=1&b=2",
    "output": "Talks began in 2030.\nBy 2030 trade reached $30 billion in 30 ports.",
    "evidence": ["谈判始于2030年。", "到2030年，贸易额达到3000亿美元。"],
    "source_lang": "zh",
    "target_lang": "en",
    "models": ["salience", "starter"],
    "warnings": [],
}
WRONG_AMOUNT = {"kind": "number", "detail": "x", "span": "$30 billion", "expected": "3000亿美元"}


def page(*records, **changes):
    return lxml.html.fromstring(render_digest(records or [STORY | changes]))


def texts(element, style):
    return [each.text_content() for each in element.find_class(style)]


def test_a_story_has_its_title_date_link_and_each_line_beside_its_source():
    shown = page(duplicates=["/home/me/inbox/copy.html"])
    assert texts(shown, "line") == ["1 Trade hits a record", *STORY["output"].split("\n")]
    assert texts(shown, "source") == [STORY["title"], *STORY["evidence"]]
    assert texts(shown, "about") == [
        "5 March 2024 · news.example · inbox/trade.html · Also in: copy.html"
    ]
    assert shown.xpath("//@href") == [STORY["url"]] and not shown.xpath("//@src | //script")
    assert "salience, starter" in texts(shown, "colophon")[0] and not texts(shown, "flag")


def test_a_doubtful_figure_is_marked_with_the_right_one_in_the_readers_units():
    shown = page(warnings=[WRONG_AMOUNT | {"line": 1}])
    assert texts(shown, "doubt") == ["$30 billion"] and texts(shown, "right") == ["3000亿美元"]
    assert "$30 billion [source: $300 billion] in" in texts(shown, "line")[2]
    assert texts(shown, "flag") == ["1 to check"] and not texts(shown, "note")


def test_a_doubt_of_the_title_is_marked_there_and_not_in_a_line():
    in_title = WRONG_AMOUNT | {"field": "output_title"}
    found = page(output_title="Imports pass $30 billion", warnings=[in_title])
    assert texts(found, "doubt") == texts(found.find(".//h2"), "doubt") == ["$30 billion"]


def test_a_figure_is_not_marked_inside_another():
    shown = page(warnings=[{"kind": "number", "detail": "x", "span": "30"}, WRONG_AMOUNT][::-1])
    assert texts(shown, "line")[1:] == [
        "Talks began in 2030.",
        "By 2030 trade reached $30 billion [source: $300 billion] in 30 [not in the source] ports.",
    ]


@pytest.mark.parametrize(
    "place",
    [{}, {"line": 0}, {"line": 7}, {"span": "absent"}, {"span": "Talks"}, {"expected": "谈判"}],
    ids=str,
)
def test_no_warning_is_lost(place):
    shown = page(warnings=[{"kind": "omission", "detail": "a clause is lost"} | place])
    assert texts(shown, "note") == ["A clause is lost"]


@pytest.mark.parametrize(
    ("language", "label"), [("zh", "原文：3亿美元"), ("zh-TW", "原文：3億美元")]
)
def test_a_chinese_reader_gets_a_chinese_page(language, label):
    shown = page(
        output="修路花了300美元。",
        evidence=["The roads cost $300 million."],
        source_lang="en",
        target_lang=language,
        warnings=[{"kind": "number", "detail": "x", "span": "300美元", "expected": "$300 million"}],
    )
    assert shown.get("lang").startswith("zh") and texts(shown, "doubt-label") == [f"[{label}]"]
    assert texts(shown, "about")[0].startswith("2024年3月5日")


@pytest.mark.parametrize(
    "url",
    [
        *("javascript:alert(1)", " JaVaScRiPt://x/%0aalert(1)", "data:text/html,x", "file:///x"),
        *("//x.example", "http:x", "http://[", "https://bank.example@x.example", ["http://x"]),
        "https://x.example\\.bank.example",
    ],
    ids=str,
)
def test_only_web_links_are_live(url):
    assert page(url=url).xpath("//a") == []


MARKUP = st.lists(
    st.sampled_from(["<script>", "</td>", '"', "'", "&lt;", "<img src=x>", "<!--", "{{1}}", "中"]),
    min_size=1,
    max_size=5,
).map("".join)


@given(MARKUP)
def test_text_stays_text_in_every_field(text):
    def with_text(text):
        fields = ("id", "title", "date", "source_lang", "target_lang")
        story = dict.fromkeys(fields, text) | {"output_title": f"a{text}", "output": f"b {text}"}
        story |= {name: [text] for name in ("evidence", "models", "duplicates")}
        story["url"] = f"http://x.example/{text}"
        story["warnings"] = [
            {"kind": kind, "detail": text, "span": text, "expected": text}
            for kind in ("name", text)
        ]
        return page(*[story] * 8, {"id": text, "error": f"ncls: {text}"})

    def shape(shown):
        return [(each.tag, sorted(each.attrib)) for each in shown.iter()]

    assert shape(with_text(text)) == shape(with_text("x"))
    assert texts(with_text(text), "source")[:2] == [text, text]


def test_control_characters_and_lone_surrogates_do_not_reach_the_page():
    assert texts(page(output="a\x1b[31m\u202e1\udc80"), "line")[1] == "a1?"


def test_five_hundred_stories_have_contents_that_lead_to_them():
    shown = page(*(STORY | {"output": f"Story {n}. " * 200} for n in range(500)))
    targets = [f"#{each.get('id')}" for each in shown.find_class("story")]
    assert shown.xpath("//details//@href") == targets and len(set(targets)) == 500
    assert not page(*[STORY] * 5).xpath("//details")


def test_the_command_writes_the_page_of_its_records_and_lists_what_it_could_not_read():
    Path("broken.pdf").write_text("no PDF")
    line = "summarize", ROOT / "examples/articles", "broken.pdf", "--translator", "cmd:rev"
    records = ncls(*line, "--failed", "failed.jsonl", status=1).records
    records += ncls("import", "--format", "jsonl", "failed.jsonl").records
    html = ncls(*line, "--as", "html", status=1).stdout
    assert html == render_digest(records)
    assert "broken.pdf" in texts(lxml.html.fromstring(html), "unread")[0]


def test_a_page_says_when_nothing_is_new_and_when_it_is_not_complete():
    line = "summarize", "--target-lang", "en", "--as", "html", "--seen", "seen.db"
    given = [{"document": "The ferry is back."}]
    stopped = ncls(*line, stdin=jsonl(given) + b"{broken\n", status=1).stdout
    assert "The ferry is back." in stopped and "stories are missing" in stopped
    assert "stories are missing" not in ncls(*line, stdin=given).stdout
    again = ncls(*line, stdin=given).stdout
    assert "nothing new" in again and "1 sent before" in again
