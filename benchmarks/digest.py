"""The time and memory of a morning digest: python -m benchmarks.digest [PAGES ...] [FLAG ...]

Each page has the markup of a real saved page. Its sentences are replaced by others from real news,
so that no two pages tell one story. The flags are passed on to `ncls summarize`.
"""

import os
import random
import re
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.reprints import documents
from ncls_cli.documents.article import read_record
from ncls_cli.text.script import has_han
from ncls_cli.text.sentences import split_sentences

_SIZES = (1000, 10000)
_SAVED_PAGE = re.compile(r"/(?:chinese-news|readability)/[^/]+\.html$")
_RUNNING_TEXT = re.compile(r"(?<=>)[^<>{}=;]{20,}(?=<)")
_LONGEST_TITLE = 80  # characters


def saved_pages() -> Iterator[tuple[str, str]]:
    """Each one's markup and title."""
    with tarfile.open(Path(os.environ.get("NCLS_TEST_DATA", "data"), "documents.tar.xz")) as files:
        for member in files:
            if _SAVED_PAGE.search(member.name) and (file := files.extractfile(member)):
                data = file.read()
                title = read_record("html", data, "utf-8").get("title", "")
                yield data.decode("utf-8", "replace"), title


def write_pages(folder: Path, count: int) -> None:
    rng = random.Random(1)
    chinese, english = (
        [sentence for text in documents(name) for sentence in split_sentences(text)]
        for name in ("milwatch-zh-en", "cnndm-1000")
    )

    def other_text(old: str, least: float) -> str:
        text = ""
        while len(text) < least:
            text += rng.choice(chinese) if has_han(old) else f"{rng.choice(english)} "
        return text

    def replaced(text: re.Match[str]) -> str:
        old = text[0].strip()
        is_prose = re.search(r"[，。]|\w[,.] ", old)
        return other_text(old, 0.7 * len(old)) if is_prose else text[0]

    folder.mkdir()
    for number, (page, title) in zip(range(count), cycle(saved_pages())):
        page = _RUNNING_TEXT.sub(replaced, page)
        if title:
            page = page.replace(title, other_text(title, 1)[: min(len(title), _LONGEST_TITLE)])
        (folder / f"{number:05}.html").write_text(page, "utf-8-sig")


def run(count: int, flags: list[str]) -> str:
    with TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, or the command would be charged for the memory of the corpora.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_pages, folder / "inbox", count).result()
        megabytes = sum(page.stat().st_size for page in folder.glob("inbox/*")) / 2**20
        line = [sys.executable, "-m", "ncls_cli", "summarize", "inbox", "--translator", "starter"]
        line += ["--merge", "--seen", "seen.db", "--as", "html", *flags]
        start = time.perf_counter()
        with (folder / "today.html").open("wb") as page:
            _, status, usage = os.wait4(subprocess.Popen(line, cwd=folder, stdout=page).pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit("the command failed")
        stories = (folder / "today.html").read_bytes().count(b"<article ")
        seen = (folder / "seen.db").stat().st_size / 2**20
    figures = (count, megabytes, stories, seconds, usage.ru_utime + usage.ru_stime)
    cells = [f"{figure:,.0f}" for figure in (*figures, usage.ru_maxrss / 1024)]
    return f"| {' | '.join(cells)} | {seen:.1f} |"


if __name__ == "__main__":
    sizes = [int(each) for each in takewhile(str.isdigit, sys.argv[1:])]
    print("| Pages | Their MB | Stories | Seconds | CPU seconds | Peak MB | Seen file, MB |")
    print("|---|---|---|---|---|---|---|")
    for size in sizes or _SIZES:
        print(run(size, sys.argv[1 + len(sizes) :]), flush=True)
