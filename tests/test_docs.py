"""The manual says what the commands do."""

import csv
import re
import textwrap
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, read, shell
from loopback import Reply, openai_reply

from recipes.command_reference import page

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Offline and quick: starter stands in for a download, and training is tiny. fp32 is what the
# transcript was written in.
STAND_INS = """
ncls() {
  case "$*" in
    *bart-large-cnn*) command ncls "$@" -m starter ;;
    decode*) command ncls "$@" --precision fp32 ;;
    translate*) command ncls "$@" -m starter ;;
    train*) command ncls "$@" --preset tiny --steps 5 ;;
    *) command ncls "$@" ;;
  esac
}
"""


def blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)


def readme_block(containing):
    (block,) = (each for each in blocks(ROOT / "README.md", "sh") if containing in each)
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
    assert path.name == "README.md" or f"(docs/{path.name})" in PAGES[0].read_text("utf-8")


def test_the_transcript_is_real():
    (transcript,) = blocks(ROOT / "README.md", "console")
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.M)
    assert len(steps) > 1
    for line, output in steps:
        assert shell(STAND_INS + line) == output


def test_the_readme_summarizes_wrapped_articles():
    Path("articles").mkdir()
    document = read(EN2ZH)[0]["document"]
    Path("articles/a.txt").write_text(textwrap.fill(document, 40), "utf-8")
    Path("names.csv").write_text("en,zh\nattention heads,关注头\n", "utf-8")
    shown = shell(readme_block("articles/"))
    assert shown.count("articles/a.txt") == 2 and len(re.findall("[一-龥]", shown)) > 50
    with Path("digest.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert "关注头" in row["output"]


def test_the_readme_trains_from_a_spreadsheet(service):
    records = read(EN2ZH)
    with Path("tickets.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("Subject", "Body"), *((r["summary"], r["document"]) for r in records)]
        )
    Path("new.csv").write_text("Ticket;Body\n7;The printer jams.\n", "utf-8")
    for field in ("target", "summary"):
        service.script.extend(Reply(body=openai_reply(record[field])) for record in records)
    script = readme_block("tickets.csv").replace(
        "http://localhost:8000/v1", f"{service.url} --jobs 1"
    )
    assert '"rouge1"' in shell(script).splitlines()[-1]
    assert [r["target"] for r in read("corpus.jsonl")] == [r["target"] for r in records]
    assert [list(r) for r in read("subjects.jsonl")] == [["Ticket", "document", "output"]]


def test_the_readme_scores_two_text_files():
    Path("hyp.txt").write_text("渡 轮\n票价上涨\n", "utf-8")
    Path("ref.txt").write_text("渡轮复航\r\n票价上涨\r\n", "utf-8-sig")
    assert '"rouge1": 83.33' in shell(readme_block("hyp.txt"))


def test_the_python_page_runs(capsys):
    (code,) = blocks(ROOT / "docs" / "python.md", "python")
    exec(code, {})
    assert float(capsys.readouterr().out) > 30


@pytest.mark.parametrize(
    ("words", "offered"),
    [("ncls rt", "rtt-filter"), ("ncls decode --bea", "--beam"), ("ncls train --mode tn", "tncls")],
)
def test_the_shell_completes(words, offered):
    setup = blocks(ROOT / "docs" / "commands.md", "sh")[0].split("\n")[0]
    ask = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _ncls_completion ncls"
    assert shell(f'{setup}\n{ask}\necho "${{COMPREPLY[@]}}"') == f"{offered}\n"
