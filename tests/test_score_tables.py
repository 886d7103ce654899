"""Scores by group, scores that other tools gave, and tables for a paper."""

import csv
import html
import io
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from conftest import EN2ZH, ncls, read, write
from markdown_it import MarkdownIt

from ncls_cli.metrics.bootstrap import holm

RECORDS = [r | {"part": "ab"[place % 2], "n": place} for place, r in enumerate(read(EN2ZH))]
ODD = r"[=a_b&c%#$^~{x}\input|<i>*--`"


@pytest.fixture
def files():
    cut = [record | {"output": record["target"][:4]} for record in RECORDS]
    whole = [record | {"output": record["target"]} for record in RECORDS]
    return write(Path("cut.jsonl"), cut), write(Path(f"{ODD}.jsonl"), whole)


def test_a_group_scores_as_its_records_alone(files):
    rows = ncls("score", "--by", "part", *files).records
    assert [(row["part"], row["file"]) for row in rows] == [
        (p, str(f)) for p in "ab" for f in files
    ]
    for file in files:
        write(file, read(file)[1::2])
    assert [{"part": "b"} | row for row in ncls("score", *files).records] == rows[2:]
    assert "line 1" in ncls("score", "--by", "absent", *files, status=1).stderr
    assert "already" in ncls("score", "--by", "count", *files, status=2).stderr


def test_a_field_is_a_metric():
    (result,) = ncls(
        "score", "--score-field", "comet", stdin=[{"comet": 0.5}, {"comet": "0.75"}]
    ).records
    assert (result["comet"], result["ci"]["comet"]) == (0.625, [0.5, 0.75])
    for wrong in (True, None, "nan", [1]):
        assert (
            "not a number"
            in ncls("score", "--score-field", "n", stdin=[{"n": wrong}], status=1).stderr
        )


def test_markdown_has_the_best_in_bold_and_names_as_text(files):
    page = MarkdownIt().enable("table").render(ncls("score", "--as", "markdown", *files).stdout)
    assert f"<td>{html.escape(ODD)}</td>" in page and "<td>cut</td>" in page
    assert page.count("<strong>100.00</strong> †") == page.count("<strong>") == 3
    assert "<code>rouge(convention:standard|" in page


def test_csv_has_the_records_numbers_and_no_formula(files):
    text = ncls("score", "--as", "csv", "--by", "part", *files).stdout.removeprefix("\ufeff")
    rows, results = (
        list(csv.DictReader(io.StringIO(text))),
        ncls("score", "--by", "part", *files).records,
    )
    assert [float(row["rouge2 low"]) for row in rows] == [
        each["ci"]["rouge2"][0] for each in results
    ]
    assert [(row["system"], row["best"]) for row in rows[:2]] == [
        ("cut", ""),
        (ODD, "rouge1 rouge2 rougeL"),
    ]


def test_latex_compiles(files):
    table = ncls(
        "score", "--as", "latex", "--by", "part", "--metric=chrf", "--score-field=n", *files
    ).stdout
    assert table.count(r"\textbf{100.00}\rlap{$^\dagger$}") == 2 and r"\input" not in table
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex")
    Path("page.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "page.tex"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    (page,) = ncls("import", "--format", "pdf", "page.pdf").records
    assert "&c%#$" in page["document"]


def test_files_in_another_order_are_not_paired_though_no_reference_is_read():
    records = [{"document": text, "n": 1} for text in "ab"]
    files = write(Path("a.jsonl"), records), write(Path("b.jsonl"), records[::-1])
    assert "a different document" in ncls("score", "--score-field", "n", *files, status=1).stderr


def test_a_tiny_group_gets_no_mark(files):
    rows = ncls("score", "--as", "markdown", "--by", "n", *files).stdout.splitlines()[2:62]
    assert all(row.endswith("| 1 |") and "†" not in row for row in rows)


@pytest.mark.parametrize("name", ["{}", "paper-{}"])
def test_another_tools_text_file_is_compared_by_either_import(name):
    records = [r | {"id": name.format(n), "output": "题"} for n, r in enumerate(RECORDS[:4], 1)]
    write(Path("ours.jsonl"), records)
    Path("hyp.txt").write_text("".join(f"{r['target']}\r\n" for r in records) + "\n", "utf-8-sig")
    joined = ncls("import", "--format", "outputs", "ours.jsonl", "hyp.txt").records
    lines = ncls("import", "--format", "parallel", "--map", "output=document", "hyp.txt", "hyp.txt")
    write(Path("joined.jsonl"), joined)
    write(Path("lines.jsonl"), lines.records[:4])
    assert joined == [r | {"output": r["target"]} for r in records]
    table = ncls("score", "--as", "markdown", "ours.jsonl", "joined.jsonl", "lines.jsonl").stdout
    assert table.count("100.00") == 6 and "fewer than 10 records are not tested" in table


@pytest.mark.parametrize(("lines", "ended"), [(1, "hyp.txt"), (3, "test.jsonl")])
def test_outputs_that_are_not_one_for_each_record_are_refused(lines, ended):
    Path("hyp.txt").write_text("题\n" * lines, "utf-8")
    files = write(Path("test.jsonl"), RECORDS[:2]), "hyp.txt"
    result = ncls("import", "--format", "outputs", *files, status=1)
    assert f"{ended} has already ended" in result.stderr and not result.stdout


def test_holm_steps_down():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


def test_all_pairs_are_the_single_tests_with_holms_correction(files):
    nearly = [r | {"output": r["target"][: 4 + (r["n"] < 3)]} for r in RECORDS]
    files = [*map(str, files), str(write(Path("nearly.jsonl"), nearly))]
    pairs = list(combinations(files, 2))
    alone = [ncls("score", *pair).records[1]["p_value"]["rouge1"] for pair in pairs]
    found = {
        (result["file"], test["file"]): test["p_value"]["rouge1"]
        for result in ncls("score", "--all-pairs", *files).records
        for test in result["comparisons"]
    }
    assert [found[pair] for pair in pairs] == pytest.approx(holm(alone), rel=0.01)
    assert all(found[a, b] == found[b, a] for a, b in pairs) and len(set(found.values())) > 1
    assert "**100.00** (a,c)" in ncls("score", "--all-pairs", "--as", "markdown", *files).stdout
    ncls("report", "--all-pairs", *files)
    assert "<th>nearly.jsonl and cut.jsonl</th>" in Path("report.html").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_a_wide_table_stays_on_the_page(files):
    files = *files, shutil.copy(files[0], "a_system_with_a_very_long_name_" * 3 + ".jsonl")
    metrics = [f"--metric={name}" for name in ("rouge", "bleu", "chrf", "nist")]
    table = ncls("score", "--as", "latex", "--all-pairs", "--by", "part", *metrics, *files).stdout
    Path("page.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], capture_output=True)
    assert done.returncode == 0 and b"Overfull \\hbox" not in done.stdout, done.stdout.decode()


def test_the_mean_over_references_pools_their_counts():
    record = {"output": "red cat sat", "a": "red cat", "b": "big dog sat up now"}
    flags = "--per-record", "--reference", "a", "--reference", "b"
    (best,) = ncls("score", *flags, stdin=[record]).records
    (mean,) = ncls("score", *flags, "--references", "mean", stdin=[record]).records
    # 3 words match, of 3 + 3 in the output and 2 + 5 in the references. Of pairs, 1 of 4 and 5.
    assert (best["rouge1"], mean["rouge1"]) == (80, round(100 * 2 * 3 / 13, 2))
    assert (mean["rouge2"], mean["rougeL"]) == (round(100 * 2 * 1 / 9, 2), mean["rouge1"])
    scored = ncls("score", *flags[1:], "--references", "mean", stdin=[record])
    assert "multiref:mean" in scored.records[0]["signature"]
