"""Encodings, folders, plain text, and files that ask for too much work."""

import errno
import textwrap
import zlib
from pathlib import Path

import documents as made
import openpyxl
import pytest
from conftest import ncls

from ncls_cli.text.sentences import split_sentences


def translated(text, *flags):
    records = [{"document": text}]
    return ncls("translate", "-m", "cmd:tr a-z A-Z", *flags, stdin=records).outputs[0]


def test_a_file_in_another_encoding_than_was_named_is_refused_and_never_garbled():
    text = "渡轮复航，票价不变。"
    for encoding in ("gbk", "utf-8", "utf-8-sig", "utf-16"):
        Path(f"{encoding}.txt").write_text(text, encoding)
    Path("big5.txt").write_text("渡輪復航，票價不變。", "big5")
    Path("short.txt").write_text("学习", "gbk")  # these bytes are valid UTF-8 too
    result = ncls("import", "--format", "auto", "--encoding", "gbk", ".", status=1)
    assert {record["id"]: record["document"] for record in result.records} == {
        **dict.fromkeys(("gbk.txt", "utf-8-sig.txt", "utf-16.txt"), text),
        "short.txt": "学习",
    }
    assert "utf-8.txt: the text is UTF-8" in result.stderr and "big5.txt: " in result.stderr


@pytest.mark.parametrize("command", ["import --format auto", "summarize --translator cmd:cat"])
def test_a_folder_is_read_through_links_and_what_cannot_be_read_is_named(command, monkeypatch):
    for name in ("in/a.txt", "away/b.txt", "in/locked/c.txt", "in/listed/d.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(made.PARAGRAPHS[0])
    Path("in/linked").symlink_to("../away")
    Path("in/loop").symlink_to(".")
    Path("in/broken").symlink_to("nowhere")

    # Tests may run as root, whom no mode keeps out, so the system's refusals are acted here.
    def refusing(method, pattern):
        def refuse(path, **options):
            if path.match(pattern):
                raise PermissionError(errno.EACCES, "Permission denied")
            return method(path, **options)

        return refuse

    monkeypatch.setattr(Path, "iterdir", refusing(Path.iterdir, "locked"))  # mode 000
    monkeypatch.setattr(Path, "stat", refusing(Path.stat, "listed/*"))  # mode 444
    result = ncls(*command.split(), "in", status=1)
    assert [record["id"] for record in result.records] == ["in/a.txt", "in/linked/b.txt"]
    for name in ("broken", "locked", "listed"):
        assert f"in/{name}: cannot be read" in result.stderr


def pdf_of(content):
    stream = zlib.compress(content, 1)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>"
    ) % (len(stream), stream)


def test_a_small_file_that_asks_for_much_work_is_refused_and_the_others_are_read():
    Path("a.docx").write_bytes(made.word_xml("<w:p/>" * 2_100_000))
    Path("b.pdf").write_bytes(pdf_of(b"BT /F 9 Tf " + b"(%b) Tj " % (b"ab " * 9000) * 9))
    Path("c.pdf").write_bytes(pdf_of(b"BT /F 9 Tf " + b"(a) Tj " * 3_000_000))
    Path("d.md").write_text(">" * 300 + " Deep.\n\nAfter.")
    Path("e.pdf").write_bytes(made.pdf(made.TITLE, made.PARAGRAPHS))
    result = ncls("import", "--format", "auto", ".", status=1)
    assert [record["id"] for record in result.records] == ["e.pdf"]
    for line, name in zip(result.stderr.split("\n"), "abcd", strict=False):
        assert line.startswith(f"Error: {name}.") and "over the limit" in line


def test_a_cell_in_a_workbooks_far_corner_costs_no_walk():
    book = openpyxl.Workbook()
    book.active.append(["document"])
    book.active.append(["It jams."])
    book.active["XFD2"].number_format = book.active["XFD90000"].number_format = "0"
    book.save("a.xlsx")
    assert ncls("import", "--format", "xlsx", "a.xlsx").records == [{"document": "It jams."}]


@pytest.mark.parametrize("width", [40, 10**6])
@pytest.mark.parametrize("paragraphs", [made.PARAGRAPHS, made.CHINESE], ids=["en", "zh"])
def test_a_transcript_without_punctuation_is_shortened(paragraphs, width):
    spoken = " ".join(f"{each} {n}" for n in range(4) for each in paragraphs).lower()
    spoken = spoken.translate(dict.fromkeys(map(ord, ".,。，")))
    Path("talk.txt").write_text(textwrap.fill(spoken, width))
    (record,) = ncls("summarize", "--translator", "cmd:cat", "talk.txt").records
    assert 0 < len(record["output"]) < len(spoken) / 3


def test_a_backtick_for_an_apostrophe_starts_no_code():
    assert (
        translated("It`s late, and we don`t run `make`.") == "IT`S LATE, AND WE DON`T RUN `make`."
    )


@pytest.mark.parametrize("flags", [[], ["--keep-layout"]])
def test_a_subtitles_codes_are_not_translated(flags):
    assert (
        translated(r"{\fnArial}Go {\i1}now{\i0}, Ann.", *flags)
        == r"{\fnArial}GO {\i1}NOW{\i0}, ANN."
    )


@pytest.mark.parametrize(
    "sentences",
    [
        ["**渡轮复航。**", "票价不变。"],
        ["渡轮复航。", "**“票价”**不变。"],
        ["<i>好。</i>", "走吧。"],
    ],
)
def test_a_sentence_keeps_its_own_emphasis(sentences):
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("> The ferry is back in\n> service today. It\n> is full.", 2),
        ("- The ferry is back in\n  service today.\n- It is full.", 2),
        ("1\n00:00:01,000 --> 00:00:02,000\nThe ferry is\nback today.\n", 1),
        (textwrap.fill(made.CHINESE[0], 20), 2),
        ("# The ferry is back in service today, at long last\nit is full.", 2),
        ("Ann Lee\nHarbour Road\nKestrel Bay", 3),
    ],
)
def test_keep_layout_translates_a_wrapped_sentence_whole_and_wraps_it_again(text, sent):
    records = [{"document": text}]
    (output,) = ncls("translate", "-m", "cmd:sed s/$/~/", "--keep-layout", stdin=records).outputs
    assert output.count("~") == sent and output.count("\n") == text.count("\n")
