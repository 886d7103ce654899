import random
from pathlib import Path

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read, write
from safetensors.numpy import save_file

from ncls_cli.rescoring.reranker import FORMAT


def entry(source, *texts, **features):
    hypotheses = [
        {"text": text, "score": -rank, "features": {k: v[rank] for k, v in features.items()}}
        for rank, text in enumerate(texts)
    ]
    return {"source": source, "hypotheses": hypotheses}


def spelling_records(count, seed):
    """The right translation doubles each letter. Only a lexicon can tell it from its rivals."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        sources = [rng.sample("abcdefghijklmnop", 5) for _ in range(4)]
        texts = [" ".join(2 * letter for letter in source) for source in sources]
        source, target = " ".join(sources[0]), texts[0]
        rng.shuffle(texts)
        records.append({"document": source, "target": target, "nbest": [entry(source, *texts)]})
    return records


@pytest.mark.parametrize("metric", ["rouge", "bleu"])
def test_tuned_weights_carry_over_to_other_records(metric):
    train, unseen = write(Path("train.jsonl"), spelling_records(300, 1)), spelling_records(40, 3)
    flags = ("--tune", "--metric", metric, "--train", train)
    (report,) = ncls("rerank", *flags, stdin=spelling_records(40, 2)).records
    assert report["first_best"] < 60 and report["tuned"] == report["oracle"] == 100
    result = ncls("rerank", stdin=unseen)
    assert result.outputs == [record["target"] for record in unseen]
    assert ncls("rerank", stdin=result.records).records == result.records


def test_the_scores_that_tuning_reports_are_those_of_score():
    listed = ncls("translate", "-m", "starter", "--field", "summary", "--nbest", 4, ZH2EN).records
    bleu = ("--metric", "bleu", "--lowercase")
    (report,) = ncls("rerank", "--tune", "--reverse", "starter", *bleu, stdin=listed).records
    assert report["weights"]["reverse_model"] and report["first_best"] < report["tuned"]
    for name, records in (
        ("first_best", listed),
        ("tuned", ncls("rerank", stdin=listed).records),
        ("oracle", ncls("rerank", "--oracle", *bleu, stdin=listed).records),
    ):
        assert ncls("score", *bleu, stdin=records).records[0]["bleu"] == report[name]


def test_with_no_weights_the_choice_is_the_consensus():
    record = {"id": 7, "nbest": [entry("x", "zzz", "the cab", "the cat", "she cat")]}
    (result,) = ncls("rerank", stdin=[record]).records
    assert (result["id"], result["output"]) == (7, "the cat")
    assert result["nbest"][0]["hypotheses"][0]["text"] == "the cat"


@pytest.mark.parametrize(
    ("before", "after"), [(["a", "b", "..."], ["A", "b", "..."]), ("", "A\nb\n...")]
)
def test_a_users_feature_can_be_weighed_and_the_output_keeps_its_shape(before, after):
    nbest = [entry("1", "a", "A", mine=[0, 2]), entry("2", "b", "B", mine=[0, 0]), entry("", "...")]
    flags = ("--weight", "mine=1", "--weight", "score=1")
    assert ncls("rerank", *flags, stdin=[{"output": before, "nbest": nbest}]).outputs == [after]


def test_references_are_recut_to_the_lists():
    nbest = [entry("1", "one two x", "one two three"), entry("2", "y five six", "four five six")]
    record = {"nbest": nbest, "target": ["one two", "three four five six"]}
    assert ncls("rerank", "--oracle", stdin=[record]).outputs == ["one two three\nfour five six"]


def test_empty_texts_keep_their_records():
    records = [{"document": "", "target": ""}, read(EN2ZH)[0]]
    for command in ("decode", "translate"):
        listed = ncls(command, "-m", "starter", "--nbest", 2, stdin=records).records
        ncls("rerank", "--tune", stdin=listed)
        assert ncls("rerank", stdin=listed).outputs[0] == ""
        assert ncls("rerank", "--oracle", stdin=listed[:1]).outputs == [""]
    assert ncls("rerank").stdout == ncls("rerank", "--oracle").stdout == ""


GOOD = {"target": "a", "nbest": [entry("a", "a", "b")]}


@pytest.mark.parametrize(
    ("flags", "record", "status", "message"),
    [
        ("", {"output": "a"}, 1, 'line 1: no "nbest"'),
        ("", {"nbest": "a"}, 1, "must be like"),
        ("", {"nbest": [entry("a")]}, 1, "must be like"),
        ("", {"nbest": [entry("a", 5)]}, 1, "must be like"),
        ("", {"nbest": [entry("a", "b", x=[float("nan")])]}, 1, "finite"),
        ("", {"nbest": [entry("a", "b", x=["1"])]}, 1, "finite"),
        ("", {"nbest": [entry("a", *"b" * 5001)]}, 1, "limit"),
        ("--weight lexicon=1", GOOD, 1, "the only features are score, words"),
        ("--weight words", GOOD, 2, "--weight"),
        ("--weight words=inf", GOOD, 2, "--weight"),
        ("--train a.jsonl", GOOD, 2, "--tune"),
        ("--reranker none", GOOD, 1, "there is no reranker"),
        ("--reverse google", GOOD, 1, "service"),
        ("--tune", {"nbest": GOOD["nbest"]}, 1, "--reference"),
        ("--tune", {"target": "a", "nbest": [entry("a", "a")]}, 1, "nothing to tune"),
    ],
)
def test_bad_input_is_named(flags, record, status, message):
    assert message in ncls("rerank", *flags.split(), stdin=[record], status=status).stderr


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({}, "not a reranker"),
        ({"format": FORMAT, "format_version": "2"}, "newer"),
        ({"format": FORMAT, "format_version": "1"}, "damaged"),
    ],
)
def test_another_file_is_neither_used_nor_replaced(header, message):
    path = Path("reranker.safetensors")
    save_file({}, path, {"other": "", **header})
    before = path.read_bytes()
    for flags in ([], ["--tune"]):
        assert message in ncls("rerank", *flags, stdin=[GOOD], status=1).stderr
    assert path.read_bytes() == before


def test_another_field_keeps_its_own_shape():
    flags = ("-m", "cmd:cat", "--to", "zh", "--nbest", 2)
    listed = ncls("translate", *flags, stdin=[{"document": ["a b", "c d"]}]).records
    assert ncls("rerank", "--to", "zh", stdin=listed).records[0]["zh"] == ["a b", "c d"]
