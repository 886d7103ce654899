"""Each learned metric equals its formula, worked out here one text at a time."""

import json
import math
import re
import shutil
from functools import cache
from unittest.mock import Mock

import pytest
import torch
import transformers
from conftest import EN2ZH, ncls, read, write
from loopback import Reply, openai_reply
from safetensors.torch import save_file

from ncls_cli import score
from ncls_cli.backends import encoder, models
from ncls_cli.metrics.judge import CRITERIA, read_ratings
from ncls_cli.metrics.lase import count_tokens

RECORDS = read(EN2ZH)[:6]
PAIRS = [r | {"output": other["target"]} for r, other in zip(RECORDS, RECORDS[::-1], strict=True)]


@pytest.fixture
def bert(checkpoint):
    return checkpoint("bert")


@cache
def loaded(folder):
    kinds = transformers.AutoTokenizer, transformers.AutoModel
    return [kind.from_pretrained(folder) for kind in kinds]


@cache
@torch.no_grad()
def states(folder, text, layer=-1):
    tokenizer, network = loaded(folder)
    inputs = tokenizer(text, return_tensors="pt")
    return network(**inputs, output_hidden_states=True).hidden_states[layer][0]


def cosine(folder, one, other):
    return torch.cosine_similarity(
        *(states(folder, t).mean(dim=0) for t in (one, other)), dim=0
    ).item()


def each(metric, folder, records, *flags):
    flags = ("--metric", metric, "--encoder", folder, "--precision", "fp32", *flags)
    return [
        record[metric] for record in ncls("score", "--per-record", *flags, stdin=records).records
    ]


@pytest.mark.parametrize("layer", [1, 2])
def test_bertscore_matches_tokens_greedily(bert, layer, monkeypatch):
    monkeypatch.setattr("ncls_cli.metrics.bertscore._CHARACTERS_AT_ONCE", 50)
    expected = []
    for record in PAIRS:
        ours, theirs = (states(bert, record[field], layer) for field in ("output", "target"))
        cosines = torch.cosine_similarity(ours[:, None], theirs[None], dim=2)
        precision, recall = cosines[1:-1].amax(dim=1).mean(), cosines[:, 1:-1].amax(dim=0).mean()
        expected.append(float(200 * precision * recall / (precision + recall)))
    found = each("bertscore", bert, [*PAIRS, {"output": " ", "target": "渡轮"}], "--layer", layer)
    assert found == pytest.approx([*expected, 0], abs=0.01)


def test_lase_is_meaning_by_language_by_length(bert):
    english, long = "A model for traffic", "The model that we train " * 4
    records = [{"output": text, "target": "The traffic model"} for text in (english, long)]
    meanings = [100 * cosine(bert, r["output"], r["target"]) for r in records]
    assert each("lase", bert, records) == pytest.approx(
        [meanings[0], meanings[1] * math.exp(1 - 20 / 9)], abs=0.01
    )
    assert each("lase", bert, [record | {"target_lang": "zh"} for record in records])[1] < 1


def test_in_lase_a_summary_stands_in_for_the_target(bert):
    records = [
        {"summary": RECORDS[0]["summary"], "output": RECORDS[0][f]} for f in ("target", "summary")
    ]
    crossing, copied = each("lase", bert, records)
    assert (
        crossing == pytest.approx(100 * cosine(bert, *records[0].values()), abs=0.01) and copied < 5
    )
    assert (
        '"target"'
        in ncls("score", "--metric", "lase", "--metric", "rouge", stdin=records, status=1).stderr
    )


def test_lase_counts_tokens_as_xl_sum_does():
    assert count_tokens("It's 3.5km, in 北京!", "en") == 8
    assert count_tokens("渡轮，票价。", "zh") == 3


def test_support_is_each_sentences_best_passage(bert):
    first, second, other = "We train a model.", "It predicts traffic.", "The data leak."
    best = max(cosine(bert, other, passage) for passage in (first, second, f"{first} {second}"))
    records = [
        {"document": f"{first} {second}", "output": text} for text in (f"{second} {other}", "")
    ]
    assert each("support", bert, records) == pytest.approx([50 + 50 * best, 0], abs=0.01)


def test_a_sentence_encoder_pools_as_its_modules_say(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "labse")
    weight = torch.randn(8, 32, generator=torch.Generator().manual_seed(0))
    configs = {
        "Pooling": {"pooling_mode_cls_token": True},
        "Dense": {"activation_function": "Tanh"},
    }
    for kind, config in configs.items():
        (folder / kind).mkdir()
        (folder / kind / "config.json").write_text(json.dumps(config))
    save_file({"linear.weight": weight}, folder / "Dense" / "model.safetensors")
    kinds = ("Transformer", *configs, "Normalize")
    (folder / "modules.json").write_text(
        json.dumps([{"type": f"st.{k}", "path": k} for k in kinds])
    )
    texts = "We train a model.", "The data leak."
    vectors = [(weight @ states(bert, text)[0]).tanh() for text in texts]
    (found,) = each("support", folder, [dict(zip(("document", "output"), texts, strict=True))])
    assert found == pytest.approx(100 * torch.cosine_similarity(*vectors, dim=0).item(), abs=0.01)


def test_they_have_intervals_tests_signatures_a_report_and_an_api(bert, tmp_path):
    names = ["bertscore", "lase", "support"]
    flags = [*(f"--metric={name}" for name in names), "--encoder", bert, "--precision", "fp32"]
    right = [record | {"output": record["target"]} for record in RECORDS]
    files = write(tmp_path / "a.jsonl", PAIRS), write(tmp_path / "b.jsonl", right)
    first, second = ncls("score", *flags, *files).records
    assert second["bertscore"] == second["lase"] == 100 and second["p_value"]["bertscore"] < 0.01
    assert first["ci"]["bertscore"][0] < first["bertscore"] < first["ci"]["bertscore"][1]
    assert re.match(
        r"bertscore\(model:bert-True@\w{8}\|precision:fp32\|layer:2\|", first["signature"]
    )
    assert ncls("report", *flags, *files).records == [first, second]
    outputs, references, documents = (
        [r[f] for r in PAIRS] for f in ("output", "target", "document")
    )
    same = score(
        outputs, references, documents=documents, metrics=names, encoder=bert, precision="fp32"
    )
    assert {"file": first["file"]} | same == first


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--encoder x", "can only be used with"),
        ("--metric lase --layer 2", "can only be used with"),
        ("--metric judge", "needs --judge"),
        ("--metric judge --judge cmd:cat", "takes a chat model"),
        ("--metric lase --encoder support=BERT", "only be used with a --metric support"),
        ("--metric bertscore --encoder BERT --layer 3", "only 2 layers"),
    ],
)
def test_a_flag_that_cannot_work_is_refused(bert, flags, message):
    flags = flags.replace("BERT", str(bert)).split()
    assert message in ncls("score", *flags, stdin=PAIRS, status=2).stderr


def test_an_encoder_is_loaded_and_hashed_once_for_all_metrics_and_groups(bert, monkeypatch):
    load, digest = Mock(wraps=encoder.Encoder), Mock(wraps=models.version_of)
    monkeypatch.setattr(encoder, "Encoder", load)
    monkeypatch.setattr(models, "version_of", digest)
    records = [record | {"half": place % 2} for place, record in enumerate(PAIRS)]
    flags = ("--metric", "lase", "--metric", "support", "--encoder", bert, "--by", "half")
    assert len(ncls("score", *flags, stdin=records).records) == 2
    assert load.call_count == digest.call_count == 1


def rated(*ratings):
    return json.dumps(dict(zip(CRITERIA, ratings, strict=True)))


@pytest.mark.parametrize(
    ("reply", "ratings"),
    [
        (f"```json\n{rated(5, 4, '3', 2)}\n```", [5, 4, 3, 2]),
        (
            "**Fluency**: 3/5\nInformativeness: 5\nconciseness = 4.5\nFaithfulness: 1",
            [5, 4.5, 3, 1],
        ),
        (rated(5, 4, 3, 10), None),
        (rated(5, 4, 3, "4/10"), None),
        (rated(5, 4, 3, None), None),
        (rated(5, 4, 3, "4 out of 10"), None),
        (rated(*["1-5"] * 4), None),
        (rated(5, 5, 5, 5) + rated(1, 1, 1, 1), None),
    ],
)
def test_a_reply_is_read_only_where_it_is_clear(reply, ratings):
    assert read_ratings(reply) == ratings


def test_the_judge_is_cached_and_counts_what_it_could_not_read(service, monkeypatch, tmp_path):
    monkeypatch.setenv("NCLS_CACHE", str(tmp_path / "cache"))
    replies = [rated(5, 5, 5, 5), "It is rather good.", rated(5, 3, 3, 1)]
    service.script.extend(Reply(body=openai_reply(reply)) for reply in replies)
    flags = ("--metric", "judge", "--judge", "openai:m", "--base-url", service.url, "--jobs", 1)
    records = [*PAIRS[:3], {"document": "It rains.", "output": ""}]
    result = ncls("score", *flags, stdin=records)
    (found,) = result.records
    assert (found["judge"], found["judge_faithfulness"], found["judge_unread"]) == (50, 33.33, 1)
    assert "1 of 3" in result.stderr and "opinion-of:openai:m" in found["signature"]
    again = ncls("score", "--per-record", *flags, stdin=records).records
    assert [record["judge"] for record in again] == [100, None, 50, 0] and len(service.calls) == 3
    assert PAIRS[0]["output"] in service.calls[0].body["messages"][1]["content"]
    assert "none of its 1" in ncls("score", *flags, stdin=PAIRS[1:2], status=1).stderr


def test_lase_is_the_same_beside_other_metrics_and_with_other_references(bert):
    records = [
        {"summary": "The ferry is back.", "other": "The ferry is back.", "target_lang": "zh"}
    ]
    records[0]["output"] = records[0]["summary"]
    alone = each("lase", bert, records, "--reference", "summary")
    assert alone == each("lase", bert, records, "--reference", "summary", "--metric", "rouge")
    assert alone[0] < 5 and each("lase", bert, records, "--reference", "other") == [100]


def test_a_model_that_is_no_encoder_is_refused(checkpoint):
    for family in ("llama", "bart"):
        flags = ("--metric", "bertscore", "--encoder", checkpoint(family))
        assert "is not an encoder" in ncls("score", *flags, stdin=PAIRS, status=1).stderr
