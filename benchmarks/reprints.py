"""How often `summarize --merge` is right, and what it costs: python -m benchmarks.reprints

Real articles are copied with one change each. A reprint should join its original, and a copy with
another figure should not. With --list, it prints the merges among the unchanged articles, to read.
"""

import os
import random
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from ncls_cli.digest.fingerprint import take_fingerprint
from ncls_cli.digest.merging import Merger
from ncls_cli.jsonl import Record
from ncls_cli.records import Located, Source, get_text
from ncls_cli.text.script import has_han
from ncls_cli.text.sentences import split_sentences

Change = Callable[[list[str], random.Random], list[str]]

_CORPORA = {"cnndm-1000": "English", "milwatch-zh-en": "Chinese"}
_ARTICLES = 300
_SIZES = (3000, 30000)  # of news-zh


def on_another_site(sentences: list[str], rng: random.Random) -> list[str]:
    stamp = f"2024-03-{rng.randint(10, 28)} 08:{rng.randint(10, 59)}"
    if has_han(sentences[0]):
        return ["今日要闻", f"{stamp} 来源：晨报网", *sentences, "责任编辑：王一", "版权所有 2024"]
    return ["Top story", stamp, *sentences, "Copyright 2024 Morning Post. All rights reserved."]


def shortened(sentences: list[str], _rng: random.Random) -> list[str]:
    return sentences[: (len(sentences) + 2) // 3]


def lightly_edited(sentences: list[str], rng: random.Random) -> list[str]:
    """One word or character in fifty is replaced, but never a number."""
    words = re.compile(r"\b(?:the|a|said|in|of|to|and|was|is)\b|[的了在和是与为对]")
    text = "\n".join(sentences)
    places = [match.start() for match in words.finditer(text)]
    length = len(text) if has_han(text) else len(text.split())
    chosen = set(rng.sample(places, min(len(places), length // 50)))
    other = "之" if has_han(text) else "some"
    return words.sub(lambda word: other if word.start() in chosen else word[0], text).split("\n")


def with_another_figure(sentences: list[str], rng: random.Random) -> list[str]:
    text = "\n".join(sentences)
    if digits := list(re.finditer(r"\d", text)):
        digit = rng.choice(digits)
        text = f"{text[: digit.start()]}{int(digit[0]) % 9 + 1}{text[digit.end() :]}"
    return text.split("\n")


_CHANGES: dict[str, Change] = {
    "Another site's headline, time stamp and footer": on_another_site,
    "Only the first third": shortened,
    "One word in fifty changed": lightly_edited,
    "One digit changed": with_another_figure,
}


def documents(name: str) -> Iterator[str]:
    path = Path(os.environ.get("NCLS_TEST_DATA", "data")) / f"{name}.jsonl.xz"
    return Source([str(path)]).read(lambda record: get_text(record, "document"))


def merged(texts: Iterable[str]) -> Iterator[Record]:
    with closing(Merger()) as merger:
        for number, text in enumerate(texts):
            record = {"id": number, "document": text}
            merger.add(Located(record, ""), take_fingerprint(record, "document"))
        list(merger.compare())
        yield from (item.value for item, _ in merger.stories())


def share_merged(articles: list[list[str]], change: Change) -> str:
    rng = random.Random(1)
    pairs = [(article, change(article, rng)) for article in articles]
    texts = ["\n".join(each) for pair in pairs if pair[0] != pair[1] for each in pair]
    story = {n: r["id"] for r in merged(texts) for n in (r["id"], *r["duplicates"])}
    joined = sum(story[number] == story[number + 1] for number in range(0, len(texts), 2))
    return f"{joined} of {len(texts) // 2}"


def list_merges(name: str) -> None:
    texts = list(islice(documents(name), _SIZES[-1]))
    for record in merged(texts):
        for number in record["duplicates"]:
            print(f"{name}\n  {record['document'][:200]!r}\n  {texts[number][:200]!r}")


def main() -> None:
    corpora = [list(map(split_sentences, islice(documents(name), _ARTICLES))) for name in _CORPORA]
    print(f"| The copy | Merged, {' | Merged, '.join(_CORPORA.values())} |\n|---|---|---|")
    for label, change in _CHANGES.items():
        print(f"| {label} | {' | '.join(share_merged(each, change) for each in corpora)} |")
    for size in _SIZES:
        texts = list(islice(documents("news-zh"), size))
        start = time.process_time()
        stories = sum(1 for _ in merged(texts))
        print(
            f"{size:,} documents, {stories:,} stories: {time.process_time() - start:.1f} s of CPU"
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["--list"]:
        for corpus in (*_CORPORA, "news-zh"):
            list_merges(corpus)
    else:
        main()
