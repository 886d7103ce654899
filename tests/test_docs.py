"""The manual says what the commands do."""

import csv
import re
import textwrap
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, read, shell, write
from loopback import Reply, openai_reply

from recipes.command_reference import page
from recipes.transcripts import PAGES, CommandFailed, refresh, rerun

README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"

# Offline and quick: starter stands in for a download, and training is tiny.
STAND_INS = """
ncls() {
  case "$*" in
    *Qwen* | translate*) command ncls "$@" -m starter ;;
    train*) command ncls "$@" --steps 2 --batch-tokens 256 ;;
    *) command ncls "$@" ;;
  esac
}
"""


def blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)


def readme_block(containing):
    (block,) = (each for each in blocks(README, "sh") if containing in each)
    return STAND_INS + block


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == page(), "run make docs"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8"))
    for name, anchor in links:
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert path == README or f"(docs/{path.name})" in README.read_text("utf-8")


def transcripts(path, with_model):
    """What a model writes differs between processors, so only the others can be compared."""
    found = blocks(path, "console")
    return [each for each in found if bool(re.search("starter|-m model", each)) == with_model]


def commands_that_print(block):
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    return [command for command, output in steps if output.strip()]


@pytest.mark.parametrize(
    "path", [each for each in PAGES if transcripts(each, False)], ids=lambda path: path.name
)
def test_transcripts_without_a_model_are_exact(path):
    for block in transcripts(path, False):
        assert rerun(block, Path.cwd()) == block, "run make transcripts"


@pytest.mark.soak
@pytest.mark.parametrize(
    "path",
    [each for each in PAGES if transcripts(each, True) and each not in (README, TUTORIAL)],
    ids=lambda path: path.name,
)
def test_transcripts_with_a_model_run(path):
    for block in transcripts(path, True):
        # The words may differ, but each command prints something if the page says that it does.
        assert commands_that_print(rerun(block, Path.cwd())) == commands_that_print(block)


@pytest.mark.soak
def test_the_tutorial_runs_at_a_small_size():
    for block in blocks(TUTORIAL, "console"):
        rerun(re.sub(r"sample -n \d+", "sample -n 4", block), Path.cwd(), STAND_INS)
    scores = [(each["file"], each["count"]) for each in read("scores.jsonl")]
    assert scores == [("pipeline.jsonl", 4), ("starter.jsonl", 4), ("tuned.jsonl", 4)]
    assert "Learning curves" in Path("report.html").read_text("utf-8")


def test_a_page_gets_the_real_output_of_its_commands():
    before = "Text.\n\n```console\n$ echo a \\\n    b > c\nstale\n$ cat c >&2\n```\n\nMore.\n"
    Path("page.md").write_text(before)
    refresh(Path("page.md"))
    assert Path("page.md").read_text() == before.replace("stale\n", "").replace("&2\n", "&2\na b\n")


@pytest.mark.parametrize("command", ["false | cat", "echo '$ ls'"])
def test_a_page_is_left_alone_if_a_command_fails(command):
    before = f"```console\n$ {command}\nold\n```\n"
    Path("page.md").write_text(before)
    with pytest.raises(CommandFailed):
        refresh(Path("page.md"))
    assert Path("page.md").read_text() == before


def test_the_readme_summarizes_the_example_articles():
    (block,) = blocks(README, "console")
    english, chinese = rerun(block, Path.cwd()).split("examples/articles/")[1:]
    assert english.startswith("floods.md") and len(re.findall("[一-龥]", english)) > 15
    assert chinese.startswith("railway.txt") and len(re.findall("[a-z]+", chinese)) > 10


def test_the_readme_summarizes_wrapped_articles():
    Path("articles").mkdir()
    document = read(EN2ZH)[0]["document"]
    Path("articles/a.txt").write_text(textwrap.fill(document, 40), "utf-8")
    Path("names.csv").write_text("en,zh\nattention heads,关注头\n", "utf-8")
    shown = shell(readme_block("articles/"))
    assert shown.startswith("articles/a.txt") and re.search("[一-龥]", shown)
    with Path("digest.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert "关注头" in row["output"]


@pytest.mark.soak
def test_the_readme_trains_from_a_spreadsheet(service):
    records = read(EN2ZH)
    with Path("tickets.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("Subject", "Body"), *((r["summary"], r["document"]) for r in records)]
        )
    for field in ("target", "summary"):
        service.script.extend(Reply(body=openai_reply(record[field])) for record in records)
    script = readme_block("tickets.csv").replace(
        "http://localhost:8000/v1", f"{service.url} --jobs 1"
    )
    assert '"rouge1"' in shell(script).splitlines()[-1]
    assert [r["target"] for r in read("corpus.jsonl")] == [r["target"] for r in records]


def test_the_readme_compares_three_systems():
    records = read(EN2ZH)[:3]
    write(Path("test.jsonl"), [{key: r[key] for key in ("document", "target")} for r in records])
    Path("model").symlink_to(ROOT / "ncls_cli" / "starter")
    Path("hyp.txt").write_text("".join(f"{r['target']}\r\n" for r in records), "utf-8-sig")
    shell(readme_block("hyp.txt"))
    rows = re.findall(r"^(\w+) & (.*)", Path("table.tex").read_text("utf-8"), re.M)[1:]
    assert [name for name, _ in rows] == ["pipeline", "ours", "theirs"]
    assert rows[-1][1].count("100.00") == 3


def test_the_python_page_runs(capsys):
    (code,) = blocks(ROOT / "docs" / "python.md", "python")
    Path("examples").symlink_to(ROOT / "examples")
    exec(code, {})
    *summaries, rouge = capsys.readouterr().out.splitlines()
    assert summaries and "Failed:" not in "".join(summaries) and float(rouge) > 30


@pytest.mark.parametrize(
    ("words", "offered"),
    [("ncls rt", "rtt-filter"), ("ncls decode --bea", "--beam"), ("ncls train --mode tn", "tncls")],
)
def test_the_shell_completes(words, offered):
    setup = blocks(ROOT / "docs" / "commands.md", "sh")[0].split("\n")[0]
    ask = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _ncls_completion ncls"
    assert shell(f'{setup}\n{ask}\necho "${{COMPREPLY[@]}}"') == f"{offered}\n"
