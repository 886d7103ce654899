"""What must come through any translator: addresses, code, a page's layout, a glossary's terms."""

import re
from pathlib import Path

import pytest
from conftest import ncls
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply, openai_reply

from ncls_cli.text.glossary import Terms
from ncls_cli.text.placeholders import mask

SPANS = ["https://example.com/a_(b)?c=1", "ann.lee@example.org", "`ls -l. Go`", "👩‍👩‍👧", "{0}"]
PAGE = """---
title: Ferry
---
# 1. The ferry

It is **back now**. See [the times](https://example.com/t "Times") or `run it`.

- [x] first item
  > a quoted line

| day | boat |
|---|---|
| monday | ferry |

```python
for item in items:  # a comment
    print(item)
```

    indented code
"""
SUBTITLES = (
    "1\r\n00:00:01,000 --> 00:00:03,500\r\n<i>it is back.</i>\r\n\r\n"
    "2\r\n00:00:04,000 --> 00:00:05,000\r\n- yes.\r\n"
)


def translate(text, model, *flags):
    return ncls("translate", "-m", model, *flags, stdin=[{"document": text}]).outputs[0]


@pytest.mark.parametrize(
    "model",
    ["starter", "cmd:tr a-z A-Z", "cmd:sed s/.*/Gone./", "cmd:sed 's/.*/& &/'", "cmd:tr -d {}"],
)
def test_a_span_comes_back_exactly_once(model):
    records = [{"document": f"Please open {span} and read it today."} for span in SPANS]
    outputs = ncls("translate", "-m", model, stdin=records).outputs
    assert [output.count(span) for output, span in zip(outputs, SPANS, strict=True)] == [1] * len(
        SPANS
    )


def test_code_stays_whole_in_the_usual_layout():
    code = "```\nx = 1. Next\n\n    y = 2\n```"
    assert (
        translate(f"Run it. Now.\n{code}\nDone.", "cmd:tr a-z A-Z")
        == f"RUN IT.\nNOW.\n{code}\nDONE."
    )
    assert translate(code.split("\n"), "cmd:tr a-z A-Z") == code.split("\n")


def test_a_page_and_a_subtitle_file_keep_their_structure():
    expected = PAGE
    for words in (
        "The ferry",
        "It is",
        "back now",
        "See [the times",
        ") or",
        "first item",
        "a quoted line",
        "| day | boat",
        "monday | ferry",
    ):
        expected = expected.replace(words, words.upper())
    assert translate(PAGE, "cmd:tr a-z A-Z", "--keep-layout") == expected
    expected = SUBTITLES.replace("it is back", "IT IS BACK").replace("yes", "YES")
    assert translate(SUBTITLES, "cmd:tr a-z A-Z", "--keep-layout") == expected


def test_markup_keeps_its_order_and_hugs_its_words():
    masked = mask("See [the times](u) and **go** now.", markup=True)
    assert masked.restore("现在 {3} 走 {2}，看 {1} 时刻 {0}。")[0] == "现在 [走](u)，看 **时刻**。"


PIECES = [
    *PAGE.split(" "),
    *SUBTITLES.split("\n"),
    *SPANS,
    "\n",
    "\t",
    "渡轮复航。",
    "這個",
    "ﬁ\u00ad",
    "  ",
    "{1}",
    "|",
    "*",
]


@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30),
        min_size=10,
        max_size=10,
    )
)
def test_an_identity_translator_changes_no_page(pages):
    texts = [join.join(page) for page in pages for join in ("", " ")]
    records = [{"document": text} for text in texts]
    assert ncls("translate", "-m", "cmd:cat", "--keep-layout", stdin=records).outputs == texts


@pytest.fixture
def terms():
    Path("terms.csv").write_text("English,zh_CN\nKestrel Bay,红隼湾\nferry,渡船\n", "utf-8-sig")
    return "--glossary", "terms.csv"


@pytest.mark.parametrize("model", ["starter", "cmd:cat"])
def test_terms_are_rendered_in_either_direction(model, terms):
    output = translate("The Kestrel Bay ferry is back.", model, *terms)
    assert output.count("红隼湾") == output.count("渡船") == 1
    assert "Kestrel Bay" in translate("他们周一去了红隼湾。", model, *terms)


def test_a_term_that_could_not_be_enforced_is_a_warning(terms, service):
    service.script.append(Reply(body=openai_reply("轮渡回来了。")))
    for model in (["cmd:sed s/.*/回来了。/"], ["openai:m", "--base-url", service.url]):
        result = ncls(
            "translate", "-m", *model, *terms, "--check", stdin=[{"document": "The ferry is back."}]
        )
        assert {each["kind"] for each in result.records[0]["warnings"]} == {"glossary"}
        assert "glossary" in result.stderr


def test_a_term_is_a_whole_word_and_the_longest_wins():
    terms = Terms([("bay", "湾"), ("Kestrel Bay", "红隼湾"), ("WHO", "世卫"), ("C++", "C加加")])
    found = terms.find("Who at WHO obeys kestrel bay, eBay, bays and C++?")
    assert [span.text for span in found] == ["世卫", "红隼湾", "湾", "C加加"]


def test_a_glossary_without_languages_is_refused():
    Path("terms.csv").write_text("word,meaning\nferry,渡船\n")
    assert (
        "language codes" in ncls("translate", "--glossary", "terms.csv", stdin=[], status=1).stderr
    )


def test_traditional_chinese_is_converted_on_the_way_in_and_out():
    traditional, simplified = "這個國家的經濟發展很快。", "这个国家的经济发展很快。"
    assert translate(traditional, "starter") == translate(simplified, "starter")
    assert (
        translate("It grows.", f"cmd:sed s/.*/{simplified}/", "--target-lang", "zh-TW")
        == traditional
    )
    assert translate(simplified, "starter", "--target-lang", "zh-TW") == traditional
    assert translate(traditional, "starter", "--target-lang", "zh") == simplified


def test_a_model_reads_the_normal_form():
    assert (
        translate("The ﬁrst re\u00adport of ＢＥＲＴ.", "cmd:tr a-z A-Z")
        == "THE FIRST REPORT OF BERT."
    )


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("安装方法见文档 https://example.com/docs/how-to/install/the/long/way/index.html", "zh"),
        ("He joined 中国科学院大学 last year.", "en"),
    ],
)
def test_an_address_or_a_name_does_not_decide_the_language(text, language):
    (record,) = ncls("summarize", "--translator", "cmd:cat", stdin=[{"document": text}]).records
    assert record["source_lang"] == language


def test_a_round_trip_that_only_copies_is_rejected():
    records = [{"summary": "The ferry is back."}, {"summary": "iPhone 15"}]
    result = ncls(
        "rtt-filter", "--forward", "cmd:cat", "--backward", "cmd:cat", "--keep-all", stdin=records
    )
    assert [record["rtt"]["kept"] for record in result.records] == [False, True]
    assert "an untranslated copy" in result.stderr


@pytest.mark.parametrize(
    "page",
    [
        "<!-- a note\nover two lines -->\n«hello»",
        "<style>\np { color: red }\n</style>\n\n«hello»",
        '<a href="u"\n   title="the times">«hello»</a>',
        "```\n<!--\n```\n«hello»",
        "## «hello» {#an-anchor}",
        "«hello» {name} «and» {{ other }} :smile: «for» $x_i$ «or $5 and $6»",
        "«it is» (*«back»*) «at»&amp;«t»",
        "WEBVTT\nKind: captions\n\nNOTE two\nlines\n\nintro\n00:01.000 --> 00:02.000\n«hello»\n",
    ],
)
def test_only_a_pages_prose_is_translated(page):
    source = re.sub("[«»]", "", page)
    expected = re.sub("«(.*?)»", lambda prose: prose[1].upper(), page)
    assert translate(source, "cmd:tr a-z A-Z", "--keep-layout") == expected


def test_emphasis_from_chinese_gets_its_spaces_outside():
    assert (
        mask("这是**重要**的事。", markup=True).restore("A {0} big {1} deal.")[0]
        == "A **big** deal."
    )


def test_a_term_at_the_end_of_a_sentence_leaves_the_space_after_it(terms):
    output = translate("Take the ferries. They run.", "cmd:cat", "--keep-layout", *terms)
    assert output == "Take the 渡船. They run."


def test_an_empty_glossary_gets_a_warning():
    Path("terms.csv").write_text("en,zh\n")
    assert "has no terms" in ncls("check", "--glossary", "terms.csv", stdin=[]).stderr
