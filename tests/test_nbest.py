"""Lists and costs from translate, segments too long to read, and a model's score of a text."""

import random
from itertools import product

import pytest
import torch
from checkpoints import FAMILIES
from conftest import EN2ZH, ZH2EN, ncls, read
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.models import Models
from ncls_cli.backends.routing import find_route
from ncls_cli.backends.segmenting import LONGEST_SENTENCE, cut_to_fit, rejoin
from ncls_cli.backends.seq2seq import EngineGenerator
from ncls_cli.backends.settings import Job, Runtime
from ncls_cli.model.pretrained.checkpoint import read_pretrained
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.direction import Direction
from ncls_cli.text.words import split_words

TITLES = [record["summary"] for record in read(EN2ZH)[:5]]


def load(name):
    return Models(Runtime(precision="fp32")).open(str(name))


def scores(model, texts, outputs, job):
    route = find_route(model.capabilities, job)
    return [each.score for each in model.log_probabilities(texts, outputs, route)]


def translate(texts, *flags):
    records = [{"document": text} for text in texts]
    return ncls("translate", "-m", "starter", *flags, stdin=records)


def test_translate_lists_each_segment_as_decode_would():
    flags = ("--beam", 2, "--nbest", 5, "--cost")
    (record,) = translate([[*TITLES, "..."]], *flags).records
    same = ("-m", "starter", "--task", "mt", *flags)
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
    monkeypatch.setattr(EngineGenerator, "_search", None)
    assert [translate(TITLES, "--cache", "cache.db", *flags).records for flags in runs] == made
    assert "nbest" not in made[1][0] and len(made[2][0]["nbest"][0]["hypotheses"]) == 3


def test_a_service_lists_one_hypothesis_and_has_no_cost():
    records = [{"document": "a"}]
    (record,) = ncls("translate", "-m", "cmd:cat", "--nbest", 3, stdin=records).records
    assert [each["text"] for each in record["nbest"][0]["hypotheses"]] == ["a"]
    ncls("translate", "-m", "cmd:cat", "--cost", stdin=records, status=2)


@pytest.mark.parametrize(("path", "comma", "space"), [(EN2ZH, ", ", ""), (ZH2EN, "，", " ")])
def test_no_long_segment_is_truncated(path, comma, space):
    sentence = comma.join(record["summary"] for record in read(path))
    result = translate([sentence, [sentence]], "--nbest", 3)
    assert "truncated" not in result.stderr and "2 of 2 texts had a long segment" in result.stderr
    model = load("starter")
    route = find_route(model.capabilities, Job("mt", Direction().of(sentence)))
    pieces = cut_to_fit(sentence, lambda text: model.fits(text, route), True)
    parts = translate([pieces], "--nbest", 3).outputs[0]
    assert result.outputs[1] == [result.outputs[0]] and len(parts) > 2
    assert result.outputs[0].replace(" ", space) == space.join(parts).replace(" ", space)


@pytest.mark.parametrize("cached", [0, 1])
def test_a_long_sentence_joins_a_cached_piece_to_a_new_one(cached):
    sentence = ", ".join(record["summary"] for record in read(EN2ZH)[:8])
    pieces = cut_to_fit(sentence, lambda _: True, True)
    translate([pieces[cached]], "--beam", 1, "--cache", "cache.db")
    found = translate([sentence], "--beam", 1, "--cache", "cache.db")
    assert len(pieces) > 1 and found.outputs == translate([sentence], "--beam", 1).outputs


def test_a_users_segment_is_cut_only_if_the_model_cannot_read_it():
    text = "word " * (LONGEST_SENTENCE + 1)
    assert cut_to_fit(text, lambda _: True, False) == [text]
    assert len(cut_to_fit(text, lambda _: True, True)) == 2
    pieces = cut_to_fit(text, lambda piece: len(split_words(piece)) <= 7, False)
    assert " ".join(pieces) == text.strip() and max(len(p.split()) for p in pieces) <= 7
    assert cut_to_fit("endless", lambda _: False, False) == ["endless"]


def test_pieces_rejoin_in_the_best_of_all_ways():
    rng = random.Random(1)
    drawn = [sorted((-rng.random() for _ in range(6)), reverse=True) for _ in range(3)]
    lists = [[Hypothesis(f"w{s}", s, {"length": 1}, 2) for s in own] for own in drawn]
    best = sorted(product(*drawn), key=sum, reverse=True)[:6]
    found = rejoin(lists, 6)
    assert [each.text for each in found] == [" ".join(f"w{s}" for s in way) for way in best]
    assert (found[0].features, found[0].cost) == ({"length": 3}, 6)


def test_a_texts_probability_is_the_one_that_the_search_found(digits_model):
    model, texts = load(digits_model), ["3 1 2", "9 8 0 4 5"]
    route = find_route(model.capabilities, Job())
    for text in texts:
        (finished,) = model.generate([text], route, SearchOptions(), 4)
        found = finished[0]
        assert len(found) > 1
        forced = scores(model, [text] * len(found), [each.text for each in found], Job())
        assert forced == pytest.approx([h.features["log_probability"] for h in found], abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_core_and_the_adapter_give_a_text_one_probability(checkpoint, family):
    folder = str(checkpoint(family))
    asked = TITLES, TITLES[::-1], Job("mt", Direction("en", "zh"))
    expected = scores(AdapterGenerator(*read_pretrained(folder)), *asked)
    assert scores(load(folder), *asked) == pytest.approx(expected, rel=1e-3)


@torch.no_grad()
def test_the_adapters_probability_is_transformers_loss(checkpoint):
    folder = str(checkpoint("t5"))
    inputs = AutoTokenizer.from_pretrained(folder)(TITLES[0], text_target="a", return_tensors="pt")
    loss = AutoModelForSeq2SeqLM.from_pretrained(folder)(**inputs).loss * inputs["labels"].numel()
    found = scores(load(folder), TITLES[:1], ["a"], Job(prompt=""))
    assert found == pytest.approx([-loss.item()], rel=1e-4)
