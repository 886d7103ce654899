import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, ncls, read
from raw_corpora import write_raw_corpora

from recipes.tables import render

TOY = (
    "--steps 4 --set width=16 --set heads=2 --set feed_forward=16 --set encoder_layers=1 "
    "--set decoder_layers=1 --set valid_metric=loss --set valid_size=1"
)


def make(*arguments, status=0, profile="paper"):
    """The top Makefile, with this environment taken as installed."""
    variables = [
        *(f"PROFILE={profile}", f"VENV={Path(sys.executable).parent.parent}", "READY="),
        *(f"CORPORA={Path.cwd() / 'raw'}", f"OUT={Path.cwd() / 'out'}", "VALID_PAIRS=3"),
    ]
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(
        ["make", *variables, *arguments],
        cwd=ROOT,
        env={**environment, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr[-3000:]
    return done


def cells(table):
    lines = Path("out", f"{table}.md").read_text("utf-8").split("\n")
    return [line[2:-2].split(" | ") for line in lines if line.startswith(("| En2Zh", "| Zh2En"))]


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)


def test_every_missing_corpus_is_named_before_anything_runs():
    message = make("reproduce", status=2).stderr
    for variable in ("NCLS_DATA", "LCSTS", "CNNDM", "MSMO", "PARALLEL"):
        assert re.search(rf"is missing\..*http.*[Ss]et {variable}", message)
    assert not Path("out").exists()


def test_one_direction_of_table_1_needs_only_the_release():
    write_raw_corpora(Path("raw"))
    Path("raw/LCSTS/PART_I.txt").unlink()
    make("table1", "DIRECTIONS=en2zh")
    assert [row[:3] for row in cells("table1")] == [
        ["En2Zh", "train", "22"],
        ["En2Zh", "valid", "4"],
        ["En2Zh", "test", "4"],
    ]
    assert "ncls" not in make("-n", "table1", "DIRECTIONS=en2zh").stdout.split("\n", 2)[2]


@pytest.mark.parametrize("name", ["CLS+MT", "cls+mt,cls+ms", "en2zh.word-char/none"])
def test_a_mistyped_row_is_not_trained_in_silence(name):
    assert "any of these" in make("-n", "table6", f"SKIP={name}", status=2).stderr


@pytest.mark.tables
def test_a_table_is_made_again_for_other_flags():
    write_raw_corpora(Path("raw"))
    table = (
        "table6",
        "DIRECTIONS=en2zh",
        "SKIP=cls+ms cls+mt copy",
        "DECODE_FLAGS=--max-length '2'",
    )
    toy = f"TRAIN_FLAGS={TOY}"
    make(*table, toy)
    assert "ncls " not in make(*table, toy).stdout
    plan = make("-n", *table, toy, "DECODE_FLAGS=").stdout
    assert "ncls decode" in plan and "ncls train" not in plan
    refused = make(*table, status=2)
    assert "--overwrite" in refused.stderr and "TNCLS" not in refused.stdout


@pytest.mark.parametrize(("profile", "models"), [("paper", 23), ("arxiv", 17)])
def test_the_plan_shows_with_no_corpus_and_trains_each_model_once(profile, models):
    plan = make("-n", "reproduce", profile=profile).stdout
    folders = re.findall(r"ncls train .* --out (\S+)", plan)
    assert len(folders) == len(set(folders)) == models
    assert "-m google" not in plan and "GOOGLE_API_KEY is not set" in plan


def test_a_table_holds_what_score_wrote_beside_the_published_figures(capsys):
    folder = Path("en2zh.word-char")
    folder.mkdir()
    record = {"target": "渡轮复航", "target_mt": "渡轮回来"}
    for name, output in (("tncls", "渡轮复航"), ("tltran", "渡轮")):
        lines = ncls("import", "--format", "jsonl", stdin=[{**record, "output": output}] * 8).stdout
        (folder / f"{name}.jsonl").write_text(lines, "utf-8")
    paths = [f"4.en2zh.{reference}.jsonl" for reference in record]
    for path, reference in zip(paths, record, strict=True):
        systems = folder / "tncls.jsonl", folder / "tltran.jsonl"
        Path(path).write_text(ncls("score", "--reference", reference, *systems).stdout, "utf-8")
    render.main("paper", "4", *paths)
    first, second = capsys.readouterr().out.split("\n")[4:6]
    assert first == (
        "| En2Zh | TNCLS | word to char | 100.00 ±0.00 | 100.00 ±0.00 | 100.00 ±0.00 "
        "| 36.82 / 18.72 / 33.20 | 50.00 / 33.33 / 50.00 |"
    )
    assert second.startswith("| En2Zh | TLTran | word | 66.67 ±0.00 † | 50.00 ±0.00 † |")


@pytest.mark.tables
def test_the_paper_profile_runs_from_raw_corpora_to_every_table(service):
    write_raw_corpora(Path("raw"))
    flags = [
        *("-j2", f"TRAIN_FLAGS={TOY}", "DECODE_FLAGS=--max-length 6"),
        f"GOOGLE_FLAGS=--base-url {service.url}",
        # Four updates make no translator whose round trips would pass the real thresholds.
        "THRESHOLDS=--t1 0 --t2 0",
        "TRANSLATOR_FLAGS=--max-length 6 --min-length 6",
    ]
    make("reproduce", *flags)

    assert [len(cells(f"table{number}")) for number in range(1, 7)] == [6, 3, 1, 17, 6, 8]
    assert {row[1] for row in cells("table4")} == {"TNCLS", "TETran", "GETran", "TLTran", "GLTran"}
    assert cells("table6")[2][1:3] + cells("table6")[2][6:7] == [
        *("CLS+MT", "word to char", "40.23 / 22.32 / 36.59")
    ]
    assert all(len(row) == 8 for row in cells("table6")), "both references"
    assert service.calls and Path("out/report-zh2en.html").exists()
    for direction in ("en2zh", "zh2en"):
        documents = {
            path.stem: {record["document"] for record in read(path)}
            for path in Path("out/data", direction).glob("*.jsonl")
        }
        held_out = documents["test"] | documents["valid"] | documents["mono-test"]
        assert documents["non-filter"] == documents["mono-train"]
        assert documents["mono-train"].isdisjoint(held_out) and len(documents["mono-train"]) == 18
        assert len(documents["pseudo-filter"]) == len(documents["filter"]) > 0

    # A model whose run was cut off resumes, and nothing else trains again.
    Path("out/en2zh.word-char/cls+ms.done").unlink()
    Path("out/en2zh.word-char/cls+ms.jsonl").unlink()
    Path("out/scores/6.en2zh.target.jsonl").unlink()
    Path("out/table6.md").unlink()
    again = make("table6", *flags)
    assert again.stdout.count("ncls train") == 1 and "after step 4" in again.stderr

    make("table4", *flags, "GOOGLE_API_KEY=")
    assert {row[1] for row in cells("table4")} == {"TNCLS", "TETran", "TLTran"}
