import csv
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read, write
from training import DIGITS, train

from ncls_cli.metrics.rouge import Rouge
from ncls_cli.records import Source
from ncls_cli.reporting.chart import line_chart
from ncls_cli.reporting.curves import read_curves
from ncls_cli.reporting.overlap import matched_spans
from ncls_cli.text.words import plain_tokens

MARKUP = '</dd><script>alert("x")</script> &amp; <img src=x>'


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def systems():
    """The first is right throughout, and the second only on the first of four records."""
    records = read(EN2ZH)[:4]
    write(Path("right.jsonl"), [{**r, "output": r["target"]} for r in records])
    write(Path("same.jsonl"), [{**r, "output": records[0]["target"]} for r in records])
    return "right.jsonl", "same.jsonl"


def sheet_rows(path="sheet.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def fill(path, rows, encoding="utf-8", delimiter=","):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def test_the_report_has_the_figures_of_score(systems):
    flags = (*systems, "--metric", "rouge", "--metric", "chrf", "--seed", 3)
    results = ncls("score", *flags).records
    assert ncls("report", *flags, "-n", 3).records == results
    page = Page()
    for key in ("rouge1", "rougeL", "chrf"):
        low, high = results[1]["ci"][key]
        assert f"{results[1][key]:.2f}{low:.2f} to {high:.2f}p = " in page.text
    assert results[0]["signature"] in page.text and page.tags.count("article") == 3


def test_users_text_stays_text_and_the_page_loads_nothing():
    record = {"document": MARKUP, "target": MARKUP, "output": MARKUP + "\ud800"}
    Path("<b>.jsonl").write_text(json.dumps(record))
    write(Path("<i>.log"), [{"event": "train", "step": 1, "loss": 2.0}])
    ncls("report", "<b>.jsonl", "--log", "<i>.log")
    page = Page()
    assert page.text.count(MARKUP) == 3 and "<b>.jsonl" in page.text and "<i>.log" in page.text
    assert not {"script", "img", "i", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


@pytest.mark.parametrize(("examples", "script"), [(EN2ZH, "zh"), (ZH2EN, "en")])
def test_the_marks_are_what_rouge_1_counts(examples, script):
    titles, rouge = [record["target"] for record in read(examples)], Rouge()
    for output, *references in zip(titles, titles[1:], titles[2:], strict=False):
        output += " " + references[0].upper()[:9] * 2
        marked = sum(
            len(plain_tokens(output[a:b])) for a, b in matched_spans(output, references, script)
        )
        best = max(references, key=lambda each: rouge.score(output, [each], script)[0])
        total = len(plain_tokens(output)) + len(plain_tokens(best))
        assert 2 * marked / total == pytest.approx(rouge.score(output, references, script)[0])


def test_curves_come_from_what_train_wrote(systems):
    progress = train(f"--steps 20 --valid-every 10 --valid {write(Path('v'), DIGITS[:4])}").records
    log = write(Path("run.log"), progress)
    curves = read_curves([Source([str(log)])], ["run"])
    valid = [(r["step"], r["loss"]) for r in progress if r["event"] == "valid"]
    assert curves["Validation loss"] == {"run": valid} and len(valid) == 2
    ncls("report", *systems, "--log", log)
    assert Page().tags.count("svg") == 3


def test_updates_that_a_resumed_run_repeats_are_drawn_once():
    points = [(10, 5), (20, 4), (30, 3), (20, 2), (25, 1)]
    write(Path("log"), [{"event": "train", "step": step, "loss": loss} for step, loss in points])
    (runs,) = read_curves([Source(["log"])], ["run"]).values()
    assert runs == {"run": [(10, 5), (20, 2), (25, 1)]}


@pytest.mark.parametrize("points", [[(0, 0)], [(1, 1e-6)], [(n, 9 / n) for n in range(1, 20_000)]])
def test_any_curve_fits_in_a_small_chart(points):
    svg = line_chart({"run": points}, "x", "y")
    root = ElementTree.fromstring(svg)
    *_, width, height = map(float, root.get("viewBox").split())
    drawn = [pair.split(",") for pair in root.find("{*}polyline").get("points").split()]
    assert len(svg) < 10_000 and all(
        0 < float(x) < width and 0 < float(y) < height for x, y in drawn
    )


def test_a_sheet_is_blind_and_shuffled():
    records = read(ZH2EN)
    for name in ("alpha", "omega"):
        write(Path(name), [{**r, "output": f"{r['target']} {len(set(name))}"} for r in records])
    ncls("report", "alpha", "omega", "--sheet", "sheet.csv")
    _, *rows = sheet_rows()
    assert len(rows) == 50 and not re.search("alpha|omega", Path("sheet.csv").read_text())
    assert 5 < sum(row[3].endswith("4") for row in rows[::2]) < 20
    assert "may hold ratings" in ncls("report", "alpha", "--sheet", "sheet.csv", status=2).stderr


def test_no_cell_of_a_sheet_is_a_formula_or_too_long():
    outputs = [
        "=1+1",
        " \t+B1",
        "\n@SUM(A1)",
        "-2+A1",
        "+A1/2",
        'a;"=1',
        "a; =1",
        "＝1",
        "x" * 40_000,
    ]
    records = [{"document": text, "target": "a", "output": text} for text in outputs]
    assert "cell: 2" in ncls("report", "--sheet", "sheet.csv", stdin=records).stderr
    cells = [cell for row in sheet_rows()[1:] for cell in row[2:4]]
    assert len(cells) == 18 and max(map(len, cells)) < 32_767
    assert all(re.match("['a-z]", part) for cell in cells for part in cell.split(";"))


def test_filled_sheets_are_averaged_however_they_were_saved(systems):
    ncls("report", *systems, "--sheet", "sheet.csv")
    header, *rows = sheet_rows()
    right = {(r["document"], r["target"]) for r in read(Path("right.jsonl"))}
    assert len(rows) == 7  # both wrote the same for one document
    first = [[*row[:4], *("543" if tuple(row[2:4]) in right else "143")] for row in rows]
    second = [[*row[:4], "", "2,0", "５"] for row in reversed(rows)]
    fill("first.csv", [header, *first], "gbk")
    fill("second.csv", [["My ratings"], [], list(map(str.title, header)), *second], "gbk", ";")
    sheets = ("--ratings", "first.csv", "--ratings", "second.csv")
    assert "--encoding" in ncls("report", *systems, *sheets, status=1).stderr
    done = ncls("report", *systems, *sheets, "--encoding", "gbk")
    common = {"conciseness": 3, "fluency": 4, "count": 8}
    assert [r["ratings"] for r in done.records] == [
        {"informativeness": n, **common} for n in (5, 2)
    ]
    assert "left out of the means: 7" in done.stderr and "5.003.004.008" in Page().text


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (4, "", "no rating has been filled in"),
        (4, "6", 'line 2: informativeness must be a whole number from 1 to 5, not "6"'),
        (0, "s0", "line 2: this row's summary is in none of the files"),
    ],
)
def test_a_faulty_sheet_is_refused(systems, column, cell, message):
    ncls("report", *systems, "--sheet", "sheet.csv")
    rows = sheet_rows()
    rows[1][column] = cell
    assert message in ncls("report", *systems, "--ratings", fill("f.csv", rows), status=1).stderr


def test_mixed_up_files_are_refused_and_left_whole(systems):
    before = Path(systems[0]).read_bytes()
    assert "is an input" in ncls("report", *systems, "--out", systems[0], status=2).stderr
    assert "not a progress record" in ncls("report", *systems, "--log", EN2ZH, status=1).stderr
    assert Path(systems[0]).read_bytes() == before and not Path("report.html").exists()
