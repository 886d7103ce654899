"""Lists and costs from translate, segments too long to read, and a model's score of a text."""

import random
from itertools import product

import pytest
import torch
from checkpoints import FAMILIES
from conftest import EN2ZH, ZH2EN, ncls, read
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.core import CoreGenerator
from ncls_cli.backends.generator import Hypothesis, generate_all
from ncls_cli.backends.pieces import LONGEST_SENTENCE, cut_to_fit, rejoin
from ncls_cli.backends.request import Request
from ncls_cli.backends.resolver import open_model
from ncls_cli.model.pretrained import Checkpoint, Job
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.text.words import split_words

TITLES = [record["summary"] for record in read(EN2ZH)[:5]]


def translate(texts, *flags):
    records = [{"document": text} for text in texts]
    return ncls("translate", "-m", "starter", "--precision", "fp32", *flags, stdin=records)


def test_translate_lists_each_segment_as_decode_would():
    flags = ("--beam", 2, "--nbest", 5, "--cost")
    (record,) = translate([[*TITLES, "..."]], *flags).records
    same = ("-m", "starter", "--task", "mt", "--precision", "fp32", *flags)
    alone = ncls("decode", *same, stdin=[{"document": title} for title in TITLES]).records
    assert record["output"] == [*(each["output"] for each in alone), "..."]
    assert record["search_cost"] == sum(each["search_cost"] for each in alone) > 0
    assert [entry["source"] for entry in record["nbest"]] == record["document"]
    for entry, each in zip(record["nbest"], alone, strict=False):
        texts = [[h["text"] for h in e["hypotheses"]] for e in (entry, each["nbest"][0])]
        assert texts[0] == texts[1] and len(set(texts[0])) == len(texts[0]) > 2


def test_the_cache_keeps_lists_apart_from_texts(monkeypatch):
    runs = [[], ["--cost"], ["--nbest", 3, "--cost"]]
    made = [translate(TITLES, "--cache", "cache.db", *flags).records for flags in runs]
    monkeypatch.setattr(CoreGenerator, "_search", None)
    assert [translate(TITLES, "--cache", "cache.db", *flags).records for flags in runs] == made
    assert "nbest" not in made[1][0] and len(made[2][0]["nbest"][0]["hypotheses"]) == 3


def test_a_service_lists_one_hypothesis_and_has_no_cost():
    records = [{"document": "a"}]
    (record,) = ncls("translate", "-m", "cmd:cat", "--nbest", 3, stdin=records).records
    assert [each["text"] for each in record["nbest"][0]["hypotheses"]] == ["a"]
    ncls("translate", "-m", "cmd:cat", "--cost", stdin=records, status=2)


@pytest.mark.parametrize(("path", "comma", "space"), [(EN2ZH, ", ", ""), (ZH2EN, "，", " ")])
def test_no_long_segment_is_truncated(path, comma, space):
    sentence = comma.join(record["summary"] for record in read(path)[:20])
    result = translate([sentence, [sentence]], "--nbest", 3)
    assert "truncated" not in result.stderr and "in pieces: 2" in result.stderr
    pieces = cut_to_fit(sentence, open_model("starter", Request(task="mt")).fits, True)
    parts = translate([pieces], "--nbest", 3).outputs[0]
    assert result.outputs[1] == [result.outputs[0]] and len(parts) > 2
    assert result.outputs[0].replace(" ", space) == space.join(parts).replace(" ", space)


def test_a_users_segment_is_cut_only_if_the_model_cannot_read_it():
    text = "word " * (LONGEST_SENTENCE + 1)
    assert cut_to_fit(text, lambda _: True, False) == [text]
    assert len(cut_to_fit(text, lambda _: True, True)) == 2
    pieces = cut_to_fit(text, lambda piece: len(split_words(piece)) <= 7, False)
    assert " ".join(pieces) == text.strip() and max(len(p.split()) for p in pieces) <= 7
    assert cut_to_fit("endless", lambda _: False, False) == ["endless"]


def test_pieces_rejoin_in_the_best_of_all_ways():
    rng = random.Random(1)
    scores = [sorted((-rng.random() for _ in range(6)), reverse=True) for _ in range(3)]
    lists = [[Hypothesis(f"w{s}", s, {"length": 1}, 2) for s in own] for own in scores]
    best = sorted(product(*scores), key=sum, reverse=True)[:6]
    found = rejoin(lists, 6)
    assert [each.text for each in found] == [" ".join(f"w{s}" for s in way) for way in best]
    assert (found[0].features, found[0].cost) == ({"length": 3}, 6)


def test_a_texts_probability_is_the_one_that_the_search_found(digits_model):
    model, texts = open_model(str(digits_model), Request(precision="fp32")), ["3 1 2", "9 8 0 4 5"]
    for text, found in zip(texts, generate_all(model, texts, SearchOptions(), 4), strict=True):
        forced = model.log_probabilities([text] * len(found), [each.text for each in found])
        assert forced == pytest.approx([h.features["log_probability"] for h in found], abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_core_and_the_adapter_give_a_text_one_probability(checkpoint, family):
    folder = str(checkpoint(family))
    core = open_model(folder, Request("mt", "en", "zh", precision="fp32"))
    adapter = AdapterGenerator(Checkpoint(folder), [Job("mt", "en", "zh")], None)
    expected = adapter.log_probabilities(TITLES, TITLES[::-1])
    assert core.log_probabilities(TITLES, TITLES[::-1]) == pytest.approx(expected, rel=1e-3)


@torch.no_grad()
def test_the_adapters_probability_is_transformers_loss(checkpoint):
    folder = str(checkpoint("t5"))
    inputs = AutoTokenizer.from_pretrained(folder)(TITLES[0], text_target="a", return_tensors="pt")
    loss = AutoModelForSeq2SeqLM.from_pretrained(folder)(**inputs).loss * inputs["labels"].numel()
    model = open_model(folder, Request(prompt="", precision="fp32"))
    assert model.log_probabilities(TITLES[:1], ["a"]) == pytest.approx([-loss.item()], rel=1e-4)
