"""Texts and tokens on disk."""

import gzip
import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import EN2ZH, jsonl, read, write
from training import DIGITS, assert_same_weights, train

from ncls_cli.records import Source
from ncls_cli.store import Store
from ncls_cli.text import vocabulary_builder
from ncls_cli.text.vocabulary import Vocabulary
from ncls_cli.text.vocabulary_builder import build_vocabulary
from ncls_cli.training import corpus, dataset
from ncls_cli.training.corpus import read_texts
from ncls_cli.training.dataset import Column, encode_column
from ncls_cli.training.initialization import scratch

AWKWARD = ["", "a\nb\0c", "\ud83d alone", "汉字\u2028", "", "x" * 3000, ""]


def column_of(strings):
    Path("in.jsonl").write_text("".join(json.dumps({"t": each}) + "\n" for each in strings))
    return read_texts(Source(["in.jsonl"]), {"t": ""}, Store(Path("store")))["t"]


def test_texts_come_back_as_they_went_in(monkeypatch):
    monkeypatch.setattr(corpus, "_SPAN_BYTES", 7)
    column = column_of(AWKWARD)
    assert list(column) == column.spread(100) == AWKWARD and len(column.spans()) > 2
    assert list(column_of([""])) == [""]
    assert column_of(["ab", "c"]).digest != column_of(["a", "bc"]).digest


@pytest.mark.parametrize("cores", [1, 2])
def test_tokenising_in_parallel_equals_one_by_one(monkeypatch, cores):
    monkeypatch.setattr(corpus, "_SPAN_BYTES", 1000)
    monkeypatch.setattr(dataset, "count_cores", lambda: cores)
    strings = [*AWKWARD, *(record["document"] for record in read(EN2ZH))]
    vocabulary, _ = build_vocabulary(strings, "subword", 600)
    column = Column("t", column_of(strings), "vocab.jsonl", vocabulary, 150)
    found = encode_column(column, Store(Path("store")))
    lists = np.split(found.tokens, found.offsets + found.lengths)[:-1]
    assert [ids.tolist() for ids in lists] == [vocabulary.encode(text, 150) for text in strings]


def test_ids_past_sixteen_bits_survive():
    vocabulary = Vocabulary("word", [f"w{index}" for index in range(70_000)], False)
    column = Column("t", column_of(["w69999 w7"]), "vocab.jsonl", vocabulary, 9)
    assert encode_column(column, Store(Path("store"))).tokens[:2].tolist() == [69_999, 7]


def test_later_runs_prepare_nothing_again(monkeypatch):
    train("--steps 1 --data-cache cache")
    train("--steps 2 --data-cache cache --out a")
    for module, name in ((corpus, "_write"), (dataset, "_write"), (scratch, "_learn")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("prepared twice"))
    train(f"--steps 2 --data-cache cache {write(Path('moved.jsonl'), DIGITS)}")
    train("--steps 2 --data-cache cache --out b --seed 2")
    assert_same_weights("a/model.safetensors", "model/model.safetensors")


def test_a_shared_cache_never_serves_other_data_or_another_limit():
    train("--steps 1 --data-cache cache --out first")
    for index, (flags, records) in enumerate(
        [("--max-source-length 3", DIGITS), ("--target-unit char", DIGITS), ("", DIGITS[::-1])]
    ):
        train(f"--steps 2 {flags} --data-cache cache --out cached{index}", records)
        train(f"--steps 2 {flags} --out fresh{index}", records)
        assert_same_weights(f"cached{index}/model.safetensors", f"fresh{index}/model.safetensors")


def test_a_run_resumes_from_a_pipe_a_compressed_file_or_a_damaged_cache():
    train("--steps 4 --out whole")
    os.mkfifo("pipe")
    threading.Thread(target=write, args=(Path("pipe"), DIGITS), daemon=True).start()
    train("--steps 1 pipe")
    Path("data.jsonl.gz").write_bytes(gzip.compress(jsonl(DIGITS)))
    train("--steps 2 data.jsonl.gz --data-cache cache")
    assert len(list(Path("cache").glob("texts-*"))) == 1
    for path in Path("cache").glob("*/*[st]"):
        path.write_bytes(path.read_bytes()[:-4])
    train("--steps 4 data.jsonl.gz --data-cache cache")
    assert_same_weights("whole/model.safetensors", "model/model.safetensors")


def test_counting_words_in_bounded_memory_keeps_the_common_ones(monkeypatch):
    lines = [f"the cat rare{index} sat the cat the" for index in range(500)]
    exact, coverage = build_vocabulary(lines, "word", 8)
    monkeypatch.setattr(vocabulary_builder, "_COUNTED_WORDS", 40)
    bounded, estimate = build_vocabulary(lines, "word", 8)
    assert (bounded.tokens, estimate) == (exact.tokens, coverage) and coverage == 6 / 7
