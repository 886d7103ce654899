"""The forms of a digest, as a parser sees them."""

import csv
from pathlib import Path

import lxml.html
import pytest
from conftest import ROOT, jsonl, ncls
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ncls_cli.digest import forms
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


def test_what_is_lost_or_replaced_is_named_in_the_readers_language():
    shown = page(
        output="Trade grew in Chicago.",
        evidence=["9月7日，武汉的贸易没有增长。"],
        warnings=[
            *({"kind": "number", "detail": "x", "expected": digit} for digit in "97"),
            {"kind": "name", "detail": "x", "span": "Chicago", "expected": "武汉"},
            {"kind": "negation", "detail": "x", "span": "grew", "expected": "没有增长"},
        ],
    )
    assert texts(shown, "doubt-label") == ["[source: Wuhan (武汉)]"]
    assert texts(shown, "right") == ["9月7日", "武汉", "没有增长"]
    assert texts(shown, "note") == [
        "The meaning may be reversed. The source has: 没有增长",
        "Left out: September 7",
    ]


def test_a_doubt_about_the_title_is_marked_there():
    doubt = WRONG_AMOUNT | {"field": "output_title"}
    shown = page(title="贸易额3000亿美元", output_title="Trade is $30 billion", warnings=[doubt])
    assert texts(shown, "line")[0] == "1 Trade is $30 billion [source: $300 billion]"
    assert len(texts(shown, "doubt")) == 1


def test_a_figure_from_a_scan_is_marked_as_such():
    shown = page(warnings=[{"kind": "ocr", "detail": "x", "span": "2030", "line": 1}])
    assert texts(shown, "line")[2].startswith("By 2030 [from a scan] trade")


def test_a_figure_is_not_marked_inside_another():
    shown = page(warnings=[{"kind": "number", "detail": "x", "span": "30"}, WRONG_AMOUNT][::-1])
    assert texts(shown, "line")[1:] == [
        "Talks began in 2030.",
        "By 2030 trade reached $30 billion [source: $300 billion] in 30 [not in the source] ports.",
    ]


@pytest.mark.parametrize(
    "place",
    [{}, {"line": 0}, {"line": 7}, {"span": "absent"}, {"span": "Talks"}],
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


def test_a_file_of_another_kind_is_listed_but_the_seen_file_is_not():
    Path("a.txt").write_text("The ferry is back.")
    Path("minutes.doc").write_text("")
    html = ncls("summarize", ".", "--target-lang", "en", "--as", "html", "--seen", "seen.db").stdout
    assert lxml.html.fromstring(html).xpath("//*[@id='unread']//b/text()") == ["minutes.doc"]


def test_a_spreadsheet_and_markdown_carry_the_same_fields():
    story = STORY | {"duplicates": ["b.html", 7], "url": "https://x.example/a>*b*"}
    sheet = (forms.heading("csv") + forms.entry(story, 1, "csv")).decode("utf-8-sig")
    (row,) = csv.DictReader(sheet.splitlines(keepends=True))
    assert all(row[field] == story[field] for field in ("output_title", "date", "url"))
    assert row["duplicates"] == "b.html | 7"
    shown = lxml.html.fromstring(MarkdownIt().render(forms.entry(story, 1, "markdown").decode()))
    assert shown.xpath("//h2/text()") == [STORY["output_title"]]
    assert shown.xpath("//blockquote/p/text()") == STORY["evidence"]
    assert shown.xpath("//@href") == ["https://x.example/a%3E*b*"]
    assert all(text in shown.text_content() for text in ("2024-03-05", STORY["id"], "b.html, 7"))
