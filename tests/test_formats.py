"""What each format version wrote must open for ever. tests/formats/README.md tells its origin."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT, ncls, read

from ncls_cli.text.vocabulary import Vocabulary

ON_CPU = ["--precision", "fp32", "--device", "cpu"]
TRAIN = ["train", "--config", "settings.toml", *ON_CPU]
FORMATS = ROOT / "tests" / "formats"


def stored(file):
    """Run the test in a copy of each version's folder that has the file."""
    folders = sorted(path.parent for path in FORMATS.glob(f"v*/{file}"))
    assert folders
    return pytest.mark.parametrize("_copy", folders, ids=lambda path: path.name, indirect=True)


@pytest.fixture(autouse=True)
def _copy(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@stored("model")
def test_a_model_writes_what_it_wrote():
    records = read("decoded.jsonl")
    found = ncls("decode", "--field", "document", "--unconstrained", *ON_CPU, stdin=records)
    assert found.records == records and all(found.outputs)


@stored("model")
def test_a_run_resumes_with_its_weights_and_optimizers():
    result = ncls(*TRAIN, "--steps", 201, "--set", "log_every=1", "train.jsonl")
    assert "after step 200" in result.stderr
    assert [r["step"] for r in result.records if r["event"] == "train"] == [201]
    test_a_model_writes_what_it_wrote()


@stored("cache.db")
def test_a_run_of_version_1_is_not_resumed_with_a_setting_that_is_newer():
    refused = ncls(*TRAIN, "--copy", "train.jsonl", status=1)
    assert "copy was false and is now true" in refused.stderr


@stored("vocab.jsonl")
def test_a_vocabulary_gives_the_ids_that_it_gave():
    (record,) = read("encoded.jsonl")
    vocabulary = Vocabulary.load("vocab.jsonl")
    assert vocabulary.encode(record["text"]) == record["ids"]
    assert vocabulary.decode(record["ids"]) == record["text"]


@stored("cache.db")
def test_a_cache_answers_with_no_translator():
    assert not Path("translator").exists()
    flags = ("-m", "cmd:./translator", "--cache", "cache.db")
    assert ncls("translate", *flags, stdin=[{"document": "a cat"}]).outputs == ["一只猫"]


@stored("cache.db")
def test_a_cache_holds_a_models_lists(monkeypatch):
    monkeypatch.setattr("ncls_cli.backends.seq2seq.EngineGenerator._search", None)
    # Its sources are bare figures, which are otherwise left as they are.
    monkeypatch.setattr("ncls_cli.text.placeholders.Masked.has_words", True)
    records = read("listed.jsonl")
    flags = ("--cache", "cache.db", "--nbest", 3, "--cost", "--field", "document")
    assert ncls("translate", "-m", "model", *flags, stdin=records).records == records


@stored("reranker.safetensors")
def test_a_reranker_gives_the_features_and_the_choices_that_it_gave():
    found = ncls("rerank", "listed.jsonl").records
    for ours, stored in zip(found, read("reranked.jsonl"), strict=True):
        best, expected = (record["nbest"][0]["hypotheses"][0] for record in (ours, stored))
        assert best["text"] == expected["text"]
        assert best["features"] == pytest.approx(expected["features"], rel=1e-5)


@stored("seen.db")
def test_a_seen_file_knows_its_texts_and_their_reprints():
    line = "summarize", "--translator", "cmd:cat", "--seen", "seen.db"
    assert ncls(*line, "delivered.jsonl").records == []
    assert [each["id"] for each in ncls(*line, "--merge", "later.jsonl").records] == ["update"]
