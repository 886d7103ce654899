import math
import random
from statistics import fmean, stdev
from typing import ClassVar

import numpy as np
import pytest
import sacrebleu
from conftest import EN2ZH, ZH2EN, ncls, read, real_data, write
from nltk.translate.nist_score import corpus_nist

from ncls_cli import api
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.metric import Metric
from ncls_cli.metrics.scoring import Scorer

ALL_METRICS = [word for name in ("rouge", "bleu", "chrf", "nist") for word in ("--metric", name)]


def system(path, keep, seed=0):
    """Outputs made by dropping pieces of the references."""
    rng = random.Random(seed)
    records = []
    for record in read(path):
        pieces = record["document"].split(" ") if path == EN2ZH else list(record["document"])
        output, second = (
            (" " if path == EN2ZH else "").join(p for p in pieces if rng.random() < share)
            for share in (keep, 0.9)
        )
        records.append(
            {"id": record["id"], "output": output, "target": record["document"], "b": second}
        )
    return records


def score(records, *flags):
    (result,) = ncls("score", *flags, stdin=records).records
    return result


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize(("path", "tokenize"), [(EN2ZH, "13a"), (ZH2EN, "zh")])
def test_bleu_and_chrf_equal_sacrebleus(path, tokenize, lowercase):
    records = [{**record, "output": record["output"].lower()} for record in system(path, 0.8)]
    flags = ["--reference", "target", "--reference", "b", *["--lowercase"] * lowercase]
    result = score(records, "--metric", "bleu", "--metric", "chrf", *flags)
    outputs, *references = ([r[key] for r in records] for key in ("output", "target", "b"))
    for key, metric in (
        ("bleu", sacrebleu.BLEU(tokenize=tokenize, lowercase=lowercase)),
        ("chrf", sacrebleu.CHRF(lowercase=lowercase)),
    ):
        assert result[key] == round(metric.corpus_score(outputs, references).score, 2)
    assert f"tok:{tokenize}" in result["signature"] and "rouge1" not in result


def test_nist_equals_nltks_for_one_reference():
    records = system(EN2ZH, 0.8)
    words = sacrebleu.BLEU().tokenizer
    expected = corpus_nist(
        [[words(record["target"]).split()] for record in records],
        [words(record["output"]).split() for record in records],
    )
    assert score(records, "--metric", "nist")["nist"] == pytest.approx(expected, abs=1e-4)


def test_nist_pools_several_references():
    record = {"output": "a c", "target": "a b", "b": "c b"}
    result = score([record], "--metric", "nist", "--reference", "target", "--reference", "b")
    assert result["nist"] == 2  # a and c are each one of four words: 2 bits, and no bigram matches


def test_per_record_scores_average_to_the_corpus_score_and_give_its_interval():
    records = system(EN2ZH, 0.7) + system(ZH2EN, 0.7)
    annotated = ncls("score", "--per-record", *ALL_METRICS, stdin=records).records
    assert [{key: each[key] for key in records[0]} for each in annotated] == records
    assert all(each["bleu"] > 0 and each["chrf"] > 0 and each["nist"] > 0 for each in annotated)
    result = score(records)
    for key in ("rouge1", "rouge2", "rougeL"):
        values = [each[key] for each in annotated]
        margin = 1.96 * stdev(values) / math.sqrt(len(values))
        assert result[key] == pytest.approx(fmean(values), abs=0.01)
        normal = [result[key] - margin, result[key] + margin]
        assert result["ci"][key] == pytest.approx(normal, abs=0.15 * margin)


def test_intervals_are_seeded_and_every_setting_is_in_the_signature():
    records = system(EN2ZH, 0.7)
    plain = score(records, *ALL_METRICS, "--resamples", 50)
    assert plain == score(records, *ALL_METRICS, "--resamples", 50)
    assert all(low < plain[key] < high for key, (low, high) in plain["ci"].items())
    changes = ["--seed 2", "--resamples 60", "--convention paper", "--lowercase", "--lang zh"]
    for change in [*changes, "--reference target --reference b"]:
        other = score(records, *ALL_METRICS, "--resamples", 50, *change.split())
        assert other["signature"] != plain["signature"]
    assert score(records, *ALL_METRICS, "--resamples", 50, "--seed", 2)["ci"] != plain["ci"]


def test_later_files_are_tested_against_the_first(tmp_path):
    settings = {"[red]first": (0.7, 0), "same": (0.7, 0), "alike": (0.7, 1), "better": (0.9, 1)}
    for name, (keep, seed) in settings.items():
        write(tmp_path / name, system(EN2ZH, keep, seed))
    result = ncls("score", *ALL_METRICS, *settings)
    first, same, alike, better = result.records
    assert "p_value" not in first and first["file"] == "[red]first" and "[red]" in result.stderr
    assert set(same["p_value"].values()) == {1}
    assert alike["p_value"]["rouge1"] > 0.05
    assert max(better["p_value"].values()) < 0.01


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda records: records[1:], "29 records instead of 30"),
        (lambda records: records[::-1], "record 1 has a different id"),
        (
            lambda records: [*records[:-1], {**records[-1], "target": "x"}],
            "30 has a different reference",
        ),
    ],
)
def test_files_whose_records_do_not_correspond_are_refused(tmp_path, change, message):
    records = system(EN2ZH, 0.7)
    files = write(tmp_path / "a", records), write(tmp_path / "b", change(records))
    result = ncls("score", *files, status=1)
    assert message in result.stderr and not result.stdout


def test_faults_are_reported_beside_the_scores():
    outputs = ["", "今天下雨今天下雨今天下雨", "It rains today", "BERT and GPT 模型"]
    records = [{"output": output, "target": "今天下雨"} for output in outputs]
    result = ncls("score", stdin=records)
    (figures,) = result.records
    assert [figures[key] for key in ("empty", "repetitive", "wrong_script")] == [25, 25, 25]
    assert (figures["output_length"], figures["reference_length"]) == (9, 4)
    for stderr in (result.stderr, ncls("score", "--per-record", stdin=records).stderr):
        assert "1 of 4 records have an output in a different script" in stderr


def test_outputs_with_no_words_score_zero_in_every_metric():
    result = score([{"output": "", "target": "a cat"}], *ALL_METRICS)
    assert [result[key] for key in result["ci"]] == [0] * 6


def test_an_unused_second_reference_is_warned_of_once():
    records = [{"output": "渡轮", "target": "复航", "target_2": "渡轮"}] * 2
    assert ncls("score", stdin=records).stderr.count("is not used") == 1
    both = ncls("score", "--reference", "target", "--reference", "target_2", stdin=records)
    assert "is not used" not in both.stderr and both.records[0]["rouge1"] == 100


def test_a_missing_reference_names_its_flag():
    assert "--reference" in ncls("score", stdin=[{"output": "a", "summary": "a"}], status=1).stderr


@pytest.mark.parametrize(
    ("name", "expected"), [("wmt22-zh-en", (28.75, 58.23)), ("wmt22-en-zh", (49.10, 44.35))]
)
def test_published_wmt_scores(name, expected):
    (result,) = ncls("score", "--metric", "bleu", "--metric", "chrf", real_data(name)).records
    assert (result["bleu"], result["chrf"]) == expected


def test_a_new_metric_is_one_class_and_one_line(monkeypatch):
    class Compression(Metric):
        labels: ClassVar = {"compression": "<kept>"}
        needs_document, needs_references = True, False

        def statistics(self, items):
            return np.array([[100 * len(item.output) / len(item.document), 1] for item in items])

        def signature(self, items):
            return "unit:char"

    monkeypatch.setattr("ncls_cli.metrics.rouge.Compression", Compression, raising=False)
    monkeypatch.setitem(METRICS, "compression", "rouge.Compression")
    scorer = Scorer(metrics=["compression"])
    records = [scorer.read({"document": "abcd", "output": text}) for text in ("a", "abc")]
    assert scorer.per_record(records) == [{"compression": 25}, {"compression": 75}]
    (result,) = scorer.compare_read(["system"], [records])
    assert (result["compression"], result["ci"]["compression"]) == (50, [25, 75])
    assert result["signature"].startswith("compression(unit:char)|lang:auto=en|nrefs:0")
    same = api.score(["a", "abc"], documents=["abcd"] * 2, metrics=["compression"])
    assert same["compression"] == 50
