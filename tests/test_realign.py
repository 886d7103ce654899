import random
from functools import cache
from itertools import combinations_with_replacement, groupby, pairwise

import pytest
from conftest import ncls, read, real_data, write
from nltk import edit_distance

from ncls_cli.metrics.realignment import MAX_TOKENS, recut

distance = cache(edit_distance)


def total_distance(pieces, segments):
    return sum(
        min(distance(tuple(piece), tuple(reference.split())) for reference in references)
        for piece, references in zip(pieces, segments, strict=True)
    )


@pytest.mark.parametrize("references", [1, 3])
def test_the_cuts_are_as_good_as_the_best_of_all(references):
    rng = random.Random(references)
    for _ in range(200):
        words = rng.choices("abc", k=rng.randint(0, 8))
        segments = [
            [" ".join(rng.choices("abcd", k=rng.randint(0, 4))) for _ in range(references)]
            for _ in range(rng.randint(1, 5))
        ]
        every = combinations_with_replacement(range(len(words) + 1), len(segments) - 1)
        best = min(
            total_distance([words[a:b] for a, b in pairwise([0, *cuts, len(words)])], segments)
            for cuts in every
        )
        pieces = [piece.split() for piece in recut(" ".join(words), segments)]
        assert [word for piece in pieces for word in piece] == words
        assert total_distance(pieces, segments) == best


@pytest.mark.parametrize(
    ("output", "target", "expected"),
    [
        (
            ["the CAT", "sat a dog", "ran"],
            ["The cat sat", "A dog ran"],
            ["the CAT sat", "a dog ran"],
        ),
        ("今天下雨明天用GPT-4写", ["今天有雨", "明天用 GPT-4"], ["今天下雨", "明天用GPT-4写"]),
        ("a b x. y c d", "a b\n\nc d\n", ["a b x.", "y c d"]),
        ("", ["a", "b"], ["", ""]),
        ("a b", [], ["a b"]),
    ],
)
def test_per_record_writes_the_recut_output(output, target, expected):
    record = {"output": output, "target": target, "nbest": []}
    (result,) = ncls("score", "--realign", "--per-record", stdin=[record]).records
    assert result["output"] == expected and "nbest" not in result


def test_scores_are_those_of_the_segments_as_records():
    outputs = ["the cat sat on the mat today", "a dog ran in the park", "it was very late at night"]
    targets = ["the cat sat on a mat today", "a dog ran in a park", "it was very late that night"]
    flags = ["--metric", "rouge", "--metric", "bleu", "--metric", "nist"]
    apart = [{"output": o, "target": t} for o, t in zip(outputs, targets, strict=True)]
    (expected,) = ncls("score", *flags, stdin=apart).records
    whole = [{"output": " ".join(outputs), "target": targets}]
    (found,) = ncls("score", "--realign", *flags, stdin=whole).records
    (own,) = ncls("score", "--realign", "--per-record", *flags, stdin=whole).records
    for key in ("rouge1", "rougeL", "bleu", "nist"):
        assert found[key] == own[key] == expected[key] > 0
    assert (found["count"], found["segments"], found["ci"]) == (1, 3, expected["ci"])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"output": "a", "target": ["a", "b"], "other": "a"}, "2 and 1 segments"),
        ({"output": "a " * (MAX_TOKENS + 1), "target": "a", "other": "a"}, "limit"),
        (
            {"output": "a", "target": ["a"] * (MAX_TOKENS + 1), "other": [""] * (MAX_TOKENS + 1)},
            "limit",
        ),
    ],
    ids=["counts", "output", "reference"],
)
def test_what_cannot_be_realigned_is_refused(record, message):
    flags = ["--realign", "--reference", "target", "--reference", "other"]
    assert message in ncls("score", *flags, stdin=[record], status=1).stderr


def test_wmt22_cut_every_13_words_gets_its_bleu_back(tmp_path):
    documents = []
    for _, group in groupby(read(real_data("wmt22-zh-en")), lambda record: record["doc"]):
        records = list(group)
        words = " ".join(record["output"] for record in records).split()
        output = [" ".join(words[start : start + 13]) for start in range(0, len(words), 13)]
        documents.append({"output": output, "target": [record["target"] for record in records]})
    path = write(tmp_path / "cut.jsonl", documents)
    (result,) = ncls("score", "--realign", "--metric", "bleu", "--resamples", 1, path).records
    assert result["segments"] == 1875 and result["bleu"] == pytest.approx(28.75, abs=0.5)
