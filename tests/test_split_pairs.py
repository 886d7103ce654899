import random
from pathlib import Path

import pytest
from conftest import EN2ZH, ncls, read, write

from ncls_cli.corpus import pair_splitting
from ncls_cli.text.words import split_words


def sentence_pair(rng):
    """A word's translation is itself doubled. Fillers make the lengths a poor guide."""
    words = [f"w{number}" for number in rng.sample(range(60), rng.randint(4, 6))]
    translated = [2 * word for word in words] + ["um"] * rng.choice([0, 0, 3])
    rng.shuffle(translated)
    return {"document": " ".join(words) + " .", "target": " ".join(translated) + " ."}


@pytest.mark.parametrize("trained", [True, False])
def test_documents_come_apart_at_sentences_that_correspond(trained):
    rng = random.Random(1)
    pairs = [sentence_pair(rng) for _ in range(600)]
    documents = [
        {key: " ".join(pair[key] for pair in pairs[start : start + 6]) for key in pairs[0]}
        for start in range(0, len(pairs), 6)
    ]
    train = write(Path("train.jsonl"), [sentence_pair(rng) for _ in range(300)])
    flags = ["--train", train] if trained else []
    found = ncls("split-pairs", "--len", 9, *flags, stdin=documents).records
    short = [pair for pair in pairs if len(pair["target"].split()) <= 9]
    assert all(pair in [{key: each[key] for key in pair} for each in found] for pair in short)


@pytest.mark.parametrize("length", [3, 8])
def test_pieces_are_short_and_rejoin_to_the_whole(length):
    found = ncls("split-pairs", "--len", length, "--source-field", "summary", EN2ZH).records
    for record in read(EN2ZH):
        own = [piece for piece in found if piece["document"] == record["document"]]
        assert [piece["part"] for piece in own] == list(range(1, len(own) + 1))
        for key in ("summary", "target"):
            whole = "".join(piece[key] for piece in own)
            assert whole.replace(" ", "") == record[key].replace(" ", "")
    for piece in found:
        sizes = [len(split_words(piece[key])) for key in ("summary", "target")]
        assert min(sizes) >= 1 and (max(sizes) <= length or min(sizes) <= 2)


def test_what_cannot_be_split_is_kept_and_counted():
    records = [{"document": "a b c d", "target": "甲。"}, {"document": "", "target": ""}]
    result = ncls("split-pairs", "--len", 2, stdin=records)
    assert result.records == [record | {"part": 1} for record in records]
    assert "under two words: 1" in result.stderr
    assert ncls("split-pairs").stdout == ""


@pytest.mark.parametrize(("flags", "written"), [([], 0), (["--train", EN2ZH], 1)])
def test_a_pair_over_the_limit_is_refused(flags, written):
    """Nothing is written from a lexicon that a bad record cut short."""
    records = [{"document": "a", "target": "b"}, {"document": "a " * 5001, "target": "b"}]
    result = ncls("split-pairs", *flags, stdin=records, status=1)
    assert "line 2" in result.stderr and "5,000 words" in result.stderr
    assert len(result.records) == written


def test_a_field_of_the_users_is_not_overwritten():
    record = {"document": "a b", "target": "c d", "part": "intro"}
    assert '"part" would be overwritten' in ncls("split-pairs", stdin=[record], status=1).stderr


def test_a_long_pair_is_not_shaved_a_word_at_a_time(monkeypatch):
    """Unrelated words score best when cut near an end. The work must stay a few tables' worth."""
    cells, halves = [], pair_splitting._halves
    monkeypatch.setattr(pair_splitting, "_halves", lambda t: cells.append(t.size) or halves(t))
    rng = random.Random(1)
    text = " ".join(f"w{rng.randrange(2000)}" for _ in range(1000))
    found = ncls("split-pairs", stdin=[{"document": text, "target": text}]).records
    assert " ".join(piece["target"] for piece in found) == text
    assert 1000**2 < sum(cells) / 2 < 20 * 1000**2
