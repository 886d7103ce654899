"""An experiment gives what its commands give by hand, and does nothing twice."""

import os
import re
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path

import pytest
from conftest import EN2ZH, NCLS, ROOT, ncls, read, write
from loopback import Reply

RECORDS = [record | {"id": f"r{place}"} for place, record in enumerate(read(EN2ZH)[:12])]
LEAD = "ncls lexrank --method lead -n 1"


def experiment(systems, score="--reference summary"):
    """In a folder of its own, since paths are relative to the file and not to the user."""
    Path("lab").mkdir(exist_ok=True)
    if not Path("lab/test.jsonl").exists():
        write(Path("lab/test.jsonl"), RECORDS)
    lines = [f"score = '{score}'", "[tests]", "small = 'test.jsonl'"]
    for name, system in systems.items():
        key = "outputs" if system.endswith((".txt", ".jsonl")) else "run"
        lines += [f"[systems.{name}]", f"{key} = '{system}'"]
    Path("lab/a.toml").write_text("\r\n".join(lines), "utf-8-sig")


def compare(status=0):
    return ncls("compare", "lab/a.toml", "--out", "out", status=status)


def steps_run(result):
    return re.findall(r"^small, \w+: ncls (\w+)", result.stderr, re.M)


def test_it_gives_what_the_commands_give_and_repeats_only_what_changed():
    systems = {"lead": LEAD, "copy": f"{LEAD} | translate -m cmd:./same", "theirs": "hyp.txt"}
    experiment(systems, "--reference summary --all-pairs")
    Path("lab/hyp.txt").write_text("".join(f"{r['summary']}\r\n" for r in RECORDS), "utf-8-sig")
    Path("lab/same").write_text("#!/bin/sh\ncat\n")
    Path("lab/same").chmod(0o755)
    first = compare()
    assert steps_run(first) == ["lexrank", "translate"]  # two systems share their first step
    files = [f"out/small/outputs/{name}.jsonl" for name in systems]
    assert read(files[0]) == ncls(*LEAD.split()[1:], stdin=RECORDS).records
    by_hand = ncls("score", "--reference", "summary", "--all-pairs", *files).records
    for key in ("rouge1", "ci", "p_value"):
        assert [r.get(key) for r in first.records] == [r.get(key) for r in by_hand]
    assert first.records == read("out/small/scores.jsonl") and first.records[2]["rouge1"] == 100
    for name in ("table.tex", "table.md", "report.html"):
        assert "files:cmd:./same@" in Path("out/small", name).read_text("utf-8")

    again = compare()
    assert again.records == first.records and not re.search("ncls|scoring", again.stderr)

    Path("lab/same").write_text("#!/bin/sh\nsed 's/.*/nothing/'\n")
    edited = compare()
    assert steps_run(edited) == ["translate"] and edited.records[1]["rouge1"] == 0

    experiment(systems, "--reference summary --metric chrf")
    rescored = compare()
    assert not steps_run(rescored) and "chrF" in Path("out/small/table.tex").read_text("utf-8")


def test_a_model_that_is_only_a_default_is_signed_and_watched(digits_model):
    experiment({"ours": "decode --beam 1"})
    shutil.copytree(digits_model, "lab/model")
    (before,) = compare().records
    assert re.search(r"models:model@[0-9a-f]{12} in \w+ on ", before["system_signature"])
    with Path("lab/model/config.json").open("a") as file:
        file.write("\n")
    after = compare()
    assert steps_run(after) == ["decode"]
    assert after.records[0]["system_signature"] != before["system_signature"]


def test_a_killed_run_pays_for_no_reply_twice(service):
    url = service.url.replace("//", "//me:secret@") + "?key=secret"
    experiment(
        {"lead": LEAD, "llm": f"decode -m openai:m --unconstrained --jobs 1 --base-url {url}"}
    )
    service.script.extend([Reply()] * 5 + [Reply(hang=True)])
    command = [*NCLS, "compare", "lab/a.toml", "--out", "out"]
    with subprocess.Popen(command, start_new_session=True) as process:
        assert service.hanging.wait(60)
        assert "another ncls compare" in compare(status=1).stderr
        os.killpg(process.pid, signal.SIGKILL)
    resumed = compare()
    assert steps_run(resumed) == ["decode"] and len(service.calls) == len(RECORDS) + 1
    assert len(read("out/small/outputs/llm.jsonl")) == len(RECORDS)
    assert "secret" not in resumed.stdout + resumed.stderr and "127.0.0.1" in resumed.stdout


def test_a_system_that_fails_leaves_the_others_outputs_and_no_old_table():
    experiment({"theirs": "theirs.jsonl"})
    write(
        Path("lab/theirs.jsonl"), [{"id": r["id"], "output": r["summary"]} for r in RECORDS[::-1]]
    )
    assert compare().records[0]["rouge1"] == 100  # they are matched by id
    experiment({"broken": "translate -m cmd:false", "lead": LEAD})
    assert "small, broken: ncls translate -m cmd:false failed" in compare(status=1).stderr
    assert Path("out/small/outputs/lead.jsonl").exists()
    assert not Path("out/small/table.tex").exists()


def test_an_earlier_output_in_the_test_set_is_not_the_input():
    experiment({"lead": LEAD})
    write(Path("lab/test.jsonl"), [record | {"output": "Stale."} for record in RECORDS])
    compare()
    assert read("out/small/outputs/lead.jsonl") == ncls(*LEAD.split()[1:], stdin=RECORDS).records


@pytest.mark.parametrize(
    ("system", "status", "message"),
    [
        ("lexrank --sentencez 1", 2, 'in the system "b": No such option'),
        ("lexrank | head", 2, '"head" is not a command'),
        ("lexrank > x", 2, "can only be joined"),
        ("lexrank --text", 2, "leave out --text"),
        ("train", 2, "writes no outputs"),
        ("absent.txt", 1, "there is no file"),
    ],
)
def test_a_mistake_is_found_before_anything_runs(system, status, message):
    experiment({"a": LEAD, "b": system})
    result = compare(status)
    assert message in result.stderr and not steps_run(result)


def test_outputs_of_another_length_are_refused_before_any_command_runs():
    experiment({"lead": LEAD, "theirs": "hyp.txt"})
    Path("lab/hyp.txt").write_text("one\n")
    said = compare(status=1).stderr
    assert said.index("hyp.txt has already ended") < said.index("ncls lexrank")


def test_the_example_is_the_papers_comparison():
    example = ncls("compare", "--example").stdout
    assert example == (ROOT / "examples" / "comparison.toml").read_text("utf-8")
    assert list(tomllib.loads(example)["systems"]) == ["TETran", "TLTran", "TNCLS"]
