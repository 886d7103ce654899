"""What holds for every command."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, ncls, shell

from ncls_cli.commands import COMMANDS, GROUPS


def modules_after(*arguments):
    script = (
        "import sys; from ncls_cli.commands import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.decode().split())


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["train", "--help"],
        ["segment", EN2ZH],
        ["segment", "--criterion", "punct-max", "--len", "9", EN2ZH],
        ["lexrank", EN2ZH],
        ["stats", EN2ZH],
        ["sample", "-n", "1", EN2ZH],
        ["vocab", EN2ZH],
        ["import", "--format", "jsonl", EN2ZH],
        ["translate", "-m", "cmd:cat", EN2ZH],
        ["rtt-filter", "--backward", "cmd:cat", EN2ZH],
        ["split-pairs", "--target-field", "summary", EN2ZH],
        ["rerank", os.devnull],
        ["check", "--field", "target", EN2ZH],
        ["summarize", "--translator", "cmd:cat", EN2ZH],
        ["score", "--metric", "bleu", "--field", "target", EN2ZH],
    ],
    ids=lambda arguments: " ".join(map(str, arguments[:2]))[:20],
)
def test_nothing_slow_is_imported_before_it_is_needed(arguments):
    modules = modules_after(*arguments)
    assert "click" in modules
    assert not modules & {
        "torch",
        "jieba",
        "nltk",
        "rouge_score",
        "pdfminer",
        "selectolax",
        "docx",
    }


def test_every_command_is_in_exactly_one_group_of_the_help():
    modules = ROOT.glob("ncls_cli/commands/[!_]*.py")
    commands = sorted(path.stem.rstrip("_").replace("_", "-") for path in modules)
    grouped = [name for group in GROUPS.values() for name in group]
    assert sorted(grouped) == commands
    assert re.findall(r"^  ([a-z][\w-]*)  ", ncls("--help").stdout, re.M) == grouped


def test_the_list_of_commands_imports_none_of_them():
    assert not [m for m in modules_after("--help") if re.match(r"ncls_cli\.commands\.[a-z]", m)]


@pytest.mark.parametrize("line", ["score --field target", "report --field target"])
def test_rouge_needs_no_torch(line):
    modules = modules_after(*line.split(), EN2ZH)
    assert "rouge_score" in modules and "torch" not in modules


def run_pipeline(line):
    """In this process, which has imported everything. Any other syntax is left to the shell."""
    if not re.fullmatch(r"(ncls [\w ./+=:,-]+( < \S+)?( \| | > \S+$|$))+", line):
        shell(line)
        return
    Path("examples").symlink_to(ROOT / "examples")
    piped = b""
    for stage in line.partition(" > ")[0].split(" | "):
        words, _, path = stage.partition(" < ")
        stdin = Path(path).read_bytes() if path else piped
        piped = ncls(*words.split()[1:], stdin=stdin).stdout.encode()


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_ends_with_a_line_that_runs(command, checkpoint):
    if command == "export":
        ncls("train", "--init", checkpoint("bart"), "--steps", 1, EN2ZH)
    line = ncls(*command.split(), "--help").stdout.rstrip().splitlines()[-1].strip()
    assert f"ncls {command}" in line
    if command != "serve":  # it would never end; test_serve.py starts it
        run_pipeline(line)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_documented(command):
    assert f"`{command}`" in (ROOT / "README.md").read_text()
    assert "No such option" in ncls(command, "--frobnicate", status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate --base-url http://localhost", "--base-url can only be used with"),
        ("lexrank --method lead --threshold 0.1", "--threshold can only be used with"),
        ("sample -n 1 --field summary", "--field can only be used with"),
        ("rerank --lowercase", "--lowercase can only be used with"),
        ("rerank --oracle --reverse starter", "--reverse cannot be used with --oracle"),
        ("rtt-filter --field target", "the round trip writes that field"),
    ],
)
def test_a_flag_that_cannot_work_is_refused(line, message):
    assert message in ncls(*line.split(), EN2ZH, status=2).stderr


@pytest.mark.parametrize(
    "line", ["decode -m", "translate -m", "rtt-filter --backward", "train --init"]
)
def test_an_empty_name_is_not_the_default_model(line):
    assert 'there is no model ""' in ncls(*line.split(), "", EN2ZH, status=1).stderr


def test_imports_point_down_the_architectures_table():
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    order = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", table, re.M)
    packages = {path.parent.name for path in ROOT.glob("ncls_cli/*/__init__.py")}
    assert packages < set(order)
    rank = defaultdict(lambda: len(order), {name: place for place, name in enumerate(order)})
    for path in {*ROOT.glob("ncls_cli/**/*.py")} - {*ROOT.glob("ncls_cli/__*.py")}:
        own = path.relative_to(ROOT).with_suffix("").parts[1]
        for imported in re.findall(r"from ncls_cli\.(\w+)", path.read_text("utf-8")):
            assert rank[imported] >= rank[own], f"{path} imports {imported}"


def test_only_the_commands_know_click():
    library = [path for path in (ROOT / "ncls_cli").rglob("*.py") if path.parent.name != "commands"]
    assert library
    assert [path for path in library if "import click" in path.read_text()] == []
