"""Every format gives the article that was put into it, and a bad file is named."""

import csv
import datetime
import io
import pickle
import random
from pathlib import Path

import documents as made
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from conftest import ncls
from reportlab.pdfgen.canvas import Canvas

MAKERS = {"html": made.html, "md": made.markdown, "docx": made.word, "pdf": made.pdf}
ARTICLES = [(made.TITLE, made.PARAGRAPHS), (made.CHINESE_TITLE, made.CHINESE)]


@pytest.mark.parametrize(("title", "paragraphs"), ARTICLES, ids=["en", "zh"])
@pytest.mark.parametrize("suffix", MAKERS)
def test_a_file_gives_its_title_and_paragraphs_and_nothing_else(suffix, title, paragraphs):
    Path(name := f"a.{suffix}").write_bytes(MAKERS[suffix](title, paragraphs))
    expected = {"id": name, "title": title, "document": "\n".join([title, *paragraphs])}
    assert ncls("import", "--format", "auto", name).records == [expected]
    layout = "markdown" if suffix == "md" else suffix
    assert ncls("import", "--format", layout, ".").records == [expected]


def test_a_page_is_read_in_the_encoding_that_it_declares():
    page = made.html(made.CHINESE_TITLE, made.CHINESE, "gb2312")
    read = ncls("import", "--format", "html", stdin=page).records
    assert read[0]["document"].split("\n")[1:] == made.CHINESE
    bare = page.replace(b'<meta charset="gb2312">', b"")
    assert "--encoding" in ncls("import", "--format", "html", stdin=bare, status=1).stderr
    assert ncls("import", "--format", "html", "--encoding", "gbk", stdin=bare).records == read


def test_a_tables_row_is_one_line():
    data = made.word("Report", made.PARAGRAPHS[:1], [["Year", "Fares"], ["2030", "4.5"]])
    (record,) = ncls("import", "--format", "docx", stdin=data).records
    assert record["document"].split("\n")[2:] == ["Year | Fares", "2030 | 4.5"]


def test_bad_files_are_named_and_the_others_are_read(monkeypatch):
    whole = made.pdf(made.TITLE, made.PARAGRAPHS)
    monkeypatch.setattr("ncls_cli.documents.MAX_FILE_BYTES", 10**5)
    files = {
        "a-scan.pdf": (made.pdf("", []), "OCR"),
        "b-locked.pdf": (made.pdf(made.TITLE, made.PARAGRAPHS, "secret"), "encrypted"),
        "c-cut.pdf": (whole[:600], "damaged"),
        "d-cut.docx": (made.word("T", ["Text."])[:5000], "damaged"),
        "e-old.docx": (b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
        "f-large.html": (b"<p>a</p>" * 20_000, "limit"),
        "g-gbk.txt": ("渡轮".encode("gbk"), "--encoding"),
    }
    for name, (data, _) in {**files, "h.pdf": (whole, "")}.items():
        Path(name).write_bytes(data)
    for command in (["import", "--format", "auto"], ["summarize", "--translator", "cmd:cat"]):
        result = ncls(*command, ".", status=1)
        assert [record["id"] for record in result.records] == ["h.pdf"]
        for line, (name, (_, cause)) in zip(result.stderr.split("\n"), files.items(), strict=False):
            assert name in line and cause in line


@pytest.mark.parametrize("suffix", ["pdf", "docx", "html"])
def test_no_damage_gives_a_traceback(suffix):
    rng, whole = random.Random(0), MAKERS[suffix](made.TITLE, made.PARAGRAPHS)
    for number in range(12):
        place = rng.randrange(len(whole))
        Path(f"{number}.{suffix}").write_bytes(
            whole[:place] + rng.randbytes(9) + whole[place + 9 :]
        )
    result = ncls("import", "--format", "auto", "--skip-invalid", ".")
    skipped = result.stderr.partition("invalid records skipped: ")[2].split()[:1]
    assert len(result.records) + sum(map(int, skipped)) == 12


def test_a_workbook_gives_what_its_csv_would():
    rows = [
        (["Tickets"], ["Tickets", "", "", "", ""]),
        (["id", "Document", "day", "share", "done"],) * 2,
        (
            [7, "Two\nlines", datetime.date(2026, 1, 5), 0.125, True],
            ["7", "Two\nlines", "2026-01-05", "12.5%", "TRUE"],
        ),
        ([8.0, "打印机卡纸", None, 0.1 + 0.2], ["8", "打印机卡纸", "", "0.3", ""]),
    ]
    book = openpyxl.Workbook()
    for cells, _ in rows:
        book.active.append(cells)
    book.active["D3"].number_format = "0.0%"
    book.create_sheet("Other").append(["document"])
    book["Other"].append(["=1+1"])
    book.save("a.xlsx")
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(shown for _, shown in rows)
    expected = ncls("import", "--format", "csv", "a.csv").records
    for layout in ("xlsx", "csv"):
        result = ncls("import", "--format", layout, "a.xlsx")
        assert result.records == expected and len(expected) == 2 and "--sheet" in result.stderr
    other = ncls("import", "--format", "xlsx", "--sheet", "Other", "a.xlsx", status=1)
    assert "A2 has a formula" in other.stderr


def test_parquet_gives_its_rows():
    rows = [{"document": f"第{n}", "parts": [{"a": n}], "score": n / 2} for n in range(600)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "a.parquet", row_group_size=100)
    assert ncls("import", "--format", "parquet", "a.parquet").records == rows
    assert "--format parquet" in ncls("segment", "a.parquet", status=1).stderr
    Path("b.parquet").write_bytes(Path("a.parquet").read_bytes()[:-20])
    assert (
        "b.parquet: it is damaged"
        in ncls("import", "--format", "parquet", "b.parquet", status=1).stderr
    )


@pytest.mark.parametrize("command", ["segment", "import --format csv", "import --format json"])
@pytest.mark.parametrize(
    ("data", "name"),
    [
        (pickle.dumps([{"a": 1}]), "pickle"),
        (b"BZh91AY&SY\xff", "bzip2"),
        (b"\xd0\xcf\x11\xe0\xa1", "Office"),
    ],
)
def test_a_binary_file_is_named_for_what_it_is(command, data, name):
    assert name in ncls(*command.split(), stdin=data, status=1).stderr


@pytest.mark.parametrize(
    ("cell", "text"), [(b"5\x80", "5€"), ("𠮷野家".encode("gb18030"), "𠮷野家")]
)
def test_gbk_is_what_people_mean_by_it(cell, text):
    found = ncls("import", "--format", "csv", "--encoding", "gbk", stdin=b"document\n" + cell)
    assert found.records == [{"document": text}]


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("The printer jams.,Printer jam\nCannot log in.,Login\n", "look like data"),
        ("id,body,price\n1,It jams.,3\nTotal,,3\n", "look like a total"),
        ("id,document\n1,It jams.\n2,\n", 'an empty "document": 1'),
    ],
)
def test_a_doubtful_row_gets_a_warning(table, warning):
    assert warning in ncls("import", "--format", "csv", stdin=table.encode()).stderr


@pytest.mark.parametrize(
    ("broken", "joined"),
    [
        ("distri-\nbution", "distribution"),
        ("tokeni-\nzation", "tokenization"),
        ("well-\nknown", "well-known"),
        ("COVID-\n19", "COVID-19"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("re\u00ad\nport", "report"),
        ("data-set, data-\nset", "data-set, data-set"),
    ],
)
def test_unwrapping_keeps_only_a_words_own_hyphen(broken, joined):
    records = [{"document": f"The {broken} one."}]
    found = ncls("import", "--format", "jsonl", "--unwrap", stdin=records).records
    assert found == [{"document": f"The {joined} one."}]


def test_a_page_that_was_saved_again_as_utf8_is_read_so():
    page = made.html(made.CHINESE_TITLE, made.CHINESE, "gb2312")
    read = ncls("import", "--format", "html", stdin=page).records
    assert ncls("import", "--format", "html", stdin=page.decode("gbk").encode()).records == read


def test_a_space_in_chinese_stays_and_a_line_break_is_none():
    page = "# 渡轮复航 票价不变\n\n渡轮周一\n恢复运营。"
    (record,) = ncls("import", "--format", "markdown", stdin=page.encode()).records
    assert record["document"] == "渡轮复航 票价不变\n渡轮周一恢复运营。"


def test_a_pdfs_superscripts_and_page_numbers_join_no_number():
    page = Canvas(file := io.BytesIO())
    line = page.beginText(72, 400)
    for text, note in (("It opened in 2019", "3"), (" and cost 40.", "4")):
        for piece, size, rise in ((text, 10, 0), (note, 7, 4)):
            line.setFont("Helvetica", size)
            line.setRise(rise)
            line.textOut(piece)
    page.drawText(line)
    page.drawString(300, 140, "7")
    page.save()
    (record,) = ncls("import", "--format", "pdf", stdin=file.getvalue()).records
    assert record["document"] == "It opened in 2019^3 and cost 40.⁴"


@pytest.mark.parametrize(("old", "new"), [("\n", " \n"), (" ", "\xa0")])
def test_markdown_with_stray_spaces_reads_the_same(old, new):
    page = "---\nlayout: post\n---\n# The ferry\n\n- It is back.\n".replace(old, new)
    (record,) = ncls("import", "--format", "markdown", stdin=page.encode()).records
    assert (record["title"], record["document"]) == ("The ferry", "The ferry\nIt is back.")


def test_a_partly_scanned_pdf_is_named_and_its_record_says_so():
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas("contract.pdf")
    canvas.drawString(72, 500, "This contract is made between the port and the ferry company.")
    for _ in range(5):
        canvas.showPage()
    canvas.save()
    result = ncls("summarize", "contract.pdf", "--target-lang", "en")
    assert "contract.pdf: 4 of its 5 pages have no text" in result.stderr
    assert [each["kind"] for each in result.records[0]["warnings"]] == ["truncated"]


def test_a_folder_names_what_it_skips_and_leaves_out_a_saved_pages_extras():
    notice = '<div class="cookie-bar">We use cookies. Accept them to continue.</div>'
    page = f"<html><body>{notice}<article><h1>渡轮停驶</h1><p>渡轮今天全面停驶。</p></article>"
    for name in ("in/a.html", "in/a_files/ads.html", "in/b_files/b.html", "in/old memo.doc"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(page, "utf-8")
    result = ncls("import", "--format", "auto", "in")
    assert [record["id"] for record in result.records] == ["in/a.html", "in/b_files/b.html"]
    assert "cookies" not in result.stdout and result.stderr.endswith(": old memo.doc\n")
    assert "save it as .docx" in ncls("summarize", "in/old memo.doc", status=1).stderr
    Path("a.xlsx").touch()
    assert "import --format xlsx" in ncls("summarize", "a.xlsx", status=1).stderr


def test_a_glossary_in_another_encoding_gets_advice_that_works():
    Path("terms.csv").write_text("en,zh\nferry,渡轮\n", "gbk")
    assert '"CSV UTF-8"' in ncls("check", "--glossary", "terms.csv", status=1).stderr
