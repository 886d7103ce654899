"""Realignment and pair splitting, on real documents: python -m benchmarks.alignment"""

import resource
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path

from benchmarks.text import corpus_path, timed
from ncls_cli.corpus.pair_splitting import PairSplitter
from ncls_cli.jsonl import Record
from ncls_cli.metrics.realignment import recut
from ncls_cli.records import Source, write_records


def realignment() -> None:
    """One stream: a system's output, against the references of its first 30,000 words."""
    records = list(Source([corpus_path("wmt22-zh-en")]).read(dict))
    totals = list(accumulate(len(record["output"].split()) for record in records))
    records = records[: bisect_left(totals, 30_000) + 1]
    stream = " ".join(record["output"] for record in records)
    _, seconds = timed(lambda: recut(stream, [[record["target"]] for record in records]))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = f"{len(stream.split()):,} words to {len(records):,} segments"
    print(f"realigning {size}: {seconds:.1f} s, {megabytes:.0f} MB")


def _ends(texts: Iterable[str]) -> list[int]:
    return list(accumulate(len("".join(text.split())) for text in texts))


def _places(pieces: Sequence[str], sentences: Sequence[str]) -> list[int]:
    """For each cut, 2n if it is within sentence n, and 2n + 1 if it is just after it."""
    ends = _ends(sentences)
    return [bisect_left(ends, cut) + bisect_right(ends, cut) for cut in _ends(pieces[:-1])]


def sound_share(documents: list[Record], training: list[Record], length: int) -> float:
    """The share of cuts that fall within, or after, the same sentence on both sides."""
    joined = [
        {"id": place, "en": " ".join(each["en"]), "zh": "".join(each["zh"])}
        for place, each in enumerate(documents)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, short = (Source([f"{folder}/{name}"]) for name in ("long", "short"))
        for file, records in ((source, joined), (short, training)):
            with Path(file.paths[0]).open("wb") as stream:
                write_records(records, stream)
        split = list(PairSplitter("en", "zh", length).split(source, short if training else None))
    sound = []
    for document, pieces in zip(documents, split, strict=True):
        one, other = (_places([p[side] for p in pieces], document[side]) for side in ("en", "zh"))
        sound += [here == there for here, there in zip(one, other, strict=True)]
    return sum(sound) / len(sound)


def pair_splitting() -> None:
    """The odd documents of NTREX. The splitter's constants were chosen on the even ones."""
    documents = list(Source([corpus_path("ntrex")]).read(dict))
    sentences = [
        {"en": en, "zh": zh}
        for each in documents[::2]
        for en, zh in zip(each["en"], each["zh"], strict=True)
    ]
    for training in ([], sentences):
        shares = [f"{sound_share(documents[1::2], training, n):.1%} at {n}" for n in (30, 60)]
        print(f"sound cuts, trained on {len(training) or 'no'} sentences:", ", ".join(shares))


if __name__ == "__main__":
    realignment()
    pair_splitting()
