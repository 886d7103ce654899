"""What Word shows but does not keep in a paragraph's text."""

import documents as made
import pytest

from ncls_cli.documents.article import read_record


def read(body, **parts):
    return read_record("docx", made.word_xml(body, **parts), "utf-8")


def math(name, **parts):
    inside = "".join(f"<m:{k}><m:r><m:t>{text}</m:t></m:r></m:{k}>" for k, text in parts.items())
    return f"<m:oMath><m:{name}>{inside}</m:{name}></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (made.run("5 m") + made.run("2", '<w:vertAlign w:val="superscript"/>'), "5 m²"),
        (made.run("10") + made.run("-3", '<w:vertAlign w:val="superscript"/>'), "10^-3"),
        (made.run("1") + made.run("st", '<w:vertAlign w:val="superscript"/>'), "1st"),
        (made.run("1") + f"<w:del>{made.run('0')}</w:del>" + made.run("5"), "15"),
        (made.run("5 ") + made.run("m", '<w:rFonts w:ascii="Symbol"/>') + made.run("g"), "5 μg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:t>5</w:t></w:r>', "≥5"),
        (made.run("2") + math("f", num="1", den="a+b"), "2 1/(a+b)"),
        (made.run("10") + made.run("3", '<w:position w:val="8"/>'), "10^3"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:default w:val="1"/>'
            '<w:checked w:val="0"/></w:checkBox></w:ffData></w:fldChar></w:r>'
            '<w:r><w:fldChar w:fldCharType="end"/></w:r>' + made.run(" agreed"),
            "☐ agreed",
        ),
        (math("sSup", e="10", sup="6"), "10^6"),
        (math("rad", deg="", e="2"), "√2"),
    ],
)
def test_a_run_reads_as_it_looks(runs, text):
    assert read(f"<w:p>{runs}</w:p>")["document"] == text


def test_list_numbers_count_as_word_counts_them():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, form, text) in enumerate(
            [(10, "chineseCounting", "第%1条"), (1, "decimal", "%2."), (4, "lowerRoman", "%2(%3)")]
        )
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        f"{made.run('7')}</w:p>"
        for depth in (0, 1, 1, 2, 0, 1)
    )
    lines = read(body, numbering=numbering)["document"].split("\n")
    assert lines == ["第十条 7", "1. 7", "2. 7", "2(iv) 7", "第十一条 7", "1. 7"]


def test_a_note_follows_the_text_and_what_cannot_be_read_is_named():
    body = (
        f'<w:p>{made.run("In 1952")}<w:r><w:footnoteReference w:id="4"/></w:r></w:p><w:altChunk/>'
    )
    notes = f'<w:footnote w:id="4"><w:p>{made.run("Or 1953.")}</w:p></w:footnote>'
    record = read(body, footnotes=notes)
    assert record["document"] == "In 1952[1]\n[1] Or 1953."
    assert record["roles"] == {"note": ["[1] Or 1953."]}
    assert "inserted files" in record["warnings"][0]["detail"]


def test_an_empty_cell_keeps_its_place():
    data = made.word("Fares", [], [["Year", "Out", "In"], ["2030", "", "5"], ["", "6", ""]])
    assert read_record("docx", data, "utf-8")["document"].split("\n")[2:] == ["2030 | | 5", "| 6"]
