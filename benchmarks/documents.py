"""The readers on other projects' test files: what they keep, and how fast they read a PDF."""

import argparse
import io
import os
import re
import tarfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from pdfminer.high_level import extract_text
from selectolax.lexbor import LexborHTMLParser

import ncls_cli
from ncls_cli.documents.article import read_record
from ncls_cli.documents.html import decode_page
from ncls_cli.jsonl import Record

Archive = dict[str, bytes]

_GRAM, _LONGEST_FURNITURE = 6, 120  # characters
# The pages come with no right answer, so these words stand in for a look at each.
_FURNITURE = re.compile(
    "版权|Copyright|©|ICP|免责|责任编辑|责编|编辑[：:]|原标题|^\\W?来源[：:]|发布(?:时间|日期)|浏览次数"
    "|分享到|扫一扫|二维码|公众号|请登录|登录后|跟贴|网友评论|相关(?:阅读|新闻|推荐)|热门推荐|[上下]一[篇页]"
    "|返回(?:首页|顶部)|联系我们|关于我们|客户端下载|下载.{0,8}APP"
)
_NOT_FOR_A_SUMMARY = re.compile(
    r"[报网社端]讯|\d日[电讯]|[(（]记者|[ 。]\w{0,4}摄$|供图|截图|先生们|大家好"
)


def read_archive() -> Archive:
    """Each file of documents.tar.xz, by its folder and its name."""
    path = Path(os.environ.get("NCLS_TEST_DATA", "data")) / "documents.tar.xz"
    files = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if stream := archive.extractfile(member):
                files[member.name.removeprefix("documents/")] = stream.read()
    return dict(sorted(files.items()))


def pages_in(archive: Archive, folder: str) -> Iterator[tuple[str, Record]]:
    """The name and the record of each web page in a folder."""
    for name, data in archive.items():
        if name.startswith(f"{folder}/") and name.endswith(".html"):
            yield name.removesuffix(".html"), read_record("html", data, "utf-8")


def _grams(text: str) -> Counter[str]:
    text = "".join(text.split())
    return Counter(text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1))


def english_pages(archive: Archive) -> None:
    """Precision and recall of the whole `document` in character 6-grams, averaged over pages."""
    rows = []
    for name, record in pages_in(archive, "readability"):
        expected = LexborHTMLParser(archive[f"{name}.expected"].decode()).text()
        found, wanted = _grams(record["document"]), _grams(expected)
        shared = (found & wanted).total()
        rows.append((shared / found.total(), shared / wanted.total()))
        if min(rows[-1]) < 0.9:
            print(f"  {name}: precision {rows[-1][0]:.3f}, recall {rows[-1][1]:.3f}")
    precision, recall = map(fmean, zip(*rows, strict=True))
    print(f"readability: {len(rows)} pages, precision {precision:.3f}, recall {recall:.3f}")


def _faults(name: str, lines: list[str], is_faulty: Callable[[str], object]) -> bool:
    faulty = list(filter(is_faulty, lines))
    for line in faulty:
        print(f"  {name}: {line[:60]}")
    return bool(faulty)


def _has_furniture(name: str, record: Record) -> bool:
    captions = record.get("roles", {}).get("caption", [])  # a picture's source is the article's
    lines = [line for line in record["document"].split("\n") if line not in captions]
    return _faults(name, lines, lambda x: len(x) < _LONGEST_FURNITURE and _FURNITURE.search(x))


def _has_lost_article(name: str, record: Record, page: bytes) -> bool:
    """Whether the paragraph with the most commas and full stops, comments aside, is missing."""
    tree = LexborHTMLParser(decode_page(page, "utf-8"))
    tree.strip_tags(["script", "style", "textarea", "noscript"])
    for comment in reversed(tree.css(".comment-txt, .cmt-item")):
        comment.decompose()
    texts = (node.text(deep=False) for node in tree.css("body *"))
    fullest = max(texts, key=lambda text: text.count("，") + text.count("。"))
    kept = _grams(record["document"])
    return _faults(name, [fullest], lambda x: 2 * (_grams(x) & kept).total() < _grams(x).total())


def _has_bad_summary(name: str, record: Record) -> bool:
    (summarized,) = ncls_cli.summarize([record], target_lang="zh")
    title = "".join(record.get("title", "").split())

    def is_faulty(line: str) -> object:
        is_title = title and title in "".join(line.split()) and len(line) < 1.5 * len(title)
        return is_title or _FURNITURE.search(line) or _NOT_FOR_A_SUMMARY.search(line)

    return _faults(name, summarized["evidence"], is_faulty)


def chinese_pages(archive: Archive) -> None:
    pages = list(pages_in(archive, "chinese-news"))
    print(f"chinese-news: {len(pages)} pages")
    print("with furniture:", sum(_has_furniture(*page) for page in pages))
    lost = sum(_has_lost_article(name, each, archive[f"{name}.html"]) for name, each in pages)
    print("without their article:", lost)
    print("with furniture or headline in the summary:", sum(_has_bad_summary(*x) for x in pages))


def pdf_speed(archive: Archive) -> None:
    """CPU seconds for all the files, without OCR, beside pdfminer.six's own layout analysis."""
    files = [data for name, data in archive.items() if name.endswith(".pdf")]
    readers: dict[str, Callable[[bytes], object]] = {
        "ncls": lambda data: read_record("pdf", data, "utf-8", {}),
        "pdfminer.six": lambda data: extract_text(io.BytesIO(data)),
    }
    for name, read in readers.items():
        read(files[0])  # so that no import is timed
        start = time.process_time()
        for data in files:
            read(data)
        print(f"{name}: {len(files)} PDFs in {time.process_time() - start:.2f} seconds")


def main() -> None:
    parts = {"english": english_pages, "chinese": chinese_pages, "pdf": pdf_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    names, archive = parser.parse_args().parts or parts, read_archive()
    for name in names:
        parts[name](archive)


if __name__ == "__main__":
    main()
