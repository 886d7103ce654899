"""A PDF is read as a person reads its pages, and a scan by OCR."""

import textwrap
from pathlib import Path

import documents as made
import pytest
from conftest import ncls
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from ncls_cli.documents import ocr
from ncls_cli.documents.article import read_record
from ncls_cli.documents.pdf.right_to_left import in_reading_order
from ncls_cli.errors import BadRecord

TEXT = made.PARAGRAPHS[0]
SCANNED = [
    "The ferry carried 3,240 passengers on Monday, and",
    "the repairs cost 18 million dollars.",
]


def read(*pages):
    return read_record("pdf", made.drawn(*pages), "utf-8")


def paragraph(canvas, text=TEXT, left=100, top=500):
    for place, line in enumerate(textwrap.wrap(text, 60)):
        canvas.drawString(left, top - 12 * place, line)


def test_an_empty_cell_keeps_its_place_and_text_off_the_page_is_left_out():
    def table(canvas):
        rows = [("", "2023", "2024"), ("Fares", "120", "140"), ("Grants", "", "90")]
        for place, cells in enumerate(rows):
            for left, cell in zip((100, 250, 400), cells, strict=True):
                canvas.drawString(left, 500 - 14 * place, cell)
        canvas.drawString(2000, 500, "Cropped")

    assert read(table)["document"] == "| 2023 | 2024\nFares | 120 | 140\nGrants | | 90"


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_that_is_turned_reads_the_same(angle):
    def turned(canvas):
        canvas.translate(300, 400)
        canvas.rotate(angle)
        paragraph(canvas, left=-150, top=20)

    assert read(turned)["document"] == TEXT


@pytest.mark.parametrize(("angle", "size", "grey"), [(0, 50, 0.5), (0, 10, 0.8), (40, 50, 0)])
def test_a_watermark_is_left_out(angle, size, grey):
    def marked(canvas):
        paragraph(canvas)
        canvas.setFont("Helvetica", size)
        canvas.setFillGray(grey)
        canvas.translate(150, 485)
        canvas.rotate(angle)
        canvas.drawString(0, 0, "INTERNAL DRAFT")

    assert read(marked) == {"document": TEXT}


@pytest.mark.parametrize("shift", [0.2, 0.8])
def test_text_that_is_drawn_twice_is_read_once(shift):
    def twice(canvas):
        paragraph(canvas)
        for place in range(8):
            canvas.circle(50, 50 + place, 1)
        paragraph(canvas, left=100 + shift, top=500 - shift)

    assert read(twice)["document"] == TEXT


@pytest.mark.parametrize("head", ["Results for {year}", "Total {total}", "{total}"])
def test_only_a_figure_that_counts_the_pages_makes_a_running_head(head):
    heads = [head.format(year=2024 + n, total=70 * (n + 2)) for n in range(4)]

    def page(number):
        def draw(canvas):
            canvas.drawString(100, 770, heads[number])
            paragraph(canvas, made.PARAGRAPHS[number])
            canvas.drawString(100, 30, f"Harbour Review, page {41 + number}")

        return draw

    document = read(*map(page, range(4)))["document"]
    assert all(each in document for each in heads) and "Review" not in document


def test_a_tables_own_numbers_are_no_line_numbers():
    rows = [(str(n + 1), "Repairs to the harbour wall", f"{n}0,500") for n in range(6)]

    def table(canvas):
        for column, left in enumerate((60, 120, 400)):  # drawn column by column
            for place, row in enumerate(rows):
                canvas.drawString(left, 500 - 14 * place, row[column])

    assert read(table)["document"].split("\n") == [" | ".join(row) for row in rows]


@pytest.mark.parametrize("by_letter", [False, True])
def test_vertical_chinese_is_read_downwards_from_the_right(by_letter):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3", isVertical=True))
    text = "今日渡船再開，島民三千人乗船。運賃不変，明年新船到着。"

    def vertical(canvas):
        canvas.setFont("STSong-Light" if by_letter else "HeiseiMin-W3", 10)
        for column, line in enumerate(textwrap.wrap(text, 10)):
            for place, piece in enumerate(line if by_letter else [line]):
                canvas.drawString(400 - 15 * column, 600 - 10 * place, piece)

    record = read(vertical)
    pdfmetrics._fonts.pop("HeiseiMin-W3")
    assert record["document"] == text


@pytest.mark.parametrize(
    ("from_the_left", "read"),
    [
        ("םילקש 1,250 ריחמה", "המחיר 1,250 שקלים"),
        ("He said םלוע םולש twice", "He said שלום עולם twice"),
    ],
)
def test_a_right_to_left_line_keeps_its_numbers(from_the_left, read):
    assert in_reading_order(from_the_left) == read


def scanned(canvas):
    canvas.drawImage(ImageReader(made.scan(SCANNED)), 0, 0, 600, 800, preserveAspectRatio=False)
    canvas.drawString(450, 20, "Scanned with CamScanner")


def test_without_the_extra_a_scan_is_refused_or_warned_of_and_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(BadRecord, match=r"ncls-cli\[ocr\]"):
        read(scanned)
    record = read(paragraph, scanned)
    assert record["document"] == TEXT and "ncls-cli[ocr]" in record["warnings"][0]["detail"]


def test_a_recognized_page_is_laid_out_and_its_figures_are_listed():
    lines = [
        ocr.RecognizedLine(text, [[40, top], [800, top + 9], [800, top + 39], [40, top + 30]])
        for text, top in zip([*SCANNED, "Scanned with CamScanner"], (400, 440, 1150), strict=True)
    ]
    recognized = {1: ocr.RecognizedPage(900, 1200, lines)}
    record = read_record("pdf", made.drawn(paragraph, scanned), "utf-8", recognized)
    assert record["document"].split("\n") == [TEXT, " ".join(SCANNED)]
    assert record["models"] == ["rapidocr"] and record["warnings"][0]["figures"] == ["3,240", "18"]


@pytest.mark.skipif(not ocr.is_installed(), reason="needs the extra ocr")
def test_a_scan_is_summarized_and_says_so():
    def whole_page(canvas):
        canvas.setPageSize((360, 160))
        canvas.drawImage(ImageReader(made.scan(SCANNED)), 0, 0, 360, 160)

    Path("a.pdf").write_bytes(made.drawn(whole_page))
    (record,) = ncls("summarize", "a.pdf", "--target-lang", "en").records
    assert record["output"] == " ".join(SCANNED) and record["models"][0] == "rapidocr"
    assert [each["span"] for each in record["warnings"] if "span" in each] == ["3,240", "18"]
