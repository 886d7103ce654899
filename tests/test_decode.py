import json
import shutil

import pytest
import torch
from conftest import digit_records, ncls
from training import load_folder

from ncls_cli.model.storage import save_model

UNSEEN = digit_records(100, seed=2)


def decode(model, *arguments, stdin=UNSEEN, status=0):
    return ncls("decode", "-m", model, *arguments, stdin=stdin, status=status)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize(
    ("arguments", "field"),
    [((), "target"), (("--task", "ms"), "summary"), (("--target-lang", "en"), "summary")],
)
def test_each_decoder_learned_its_own_task(digits_model, device, precision, arguments, field):
    records = decode(digits_model, *arguments, "--device", device, "--precision", precision).records
    assert sum(record["output"] == record[field] for record in records) >= 95


def test_order_is_kept_whatever_the_batches(digits_model):
    alone = decode(digits_model, "--precision", "fp32", "--batch-size", 1)
    assert alone == decode(digits_model, "--precision", "fp32", "--batch-size", 7)
    assert [record["document"] for record in alone.records] == [r["document"] for r in UNSEEN]


def test_a_saved_and_loaded_model_is_the_same(digits_model, tmp_path):
    model = load_folder(digits_model)
    for weight in model.network.weights().values():
        weight.add_(torch.randn_like(weight), alpha=0.01)
    save_model(model, tmp_path / "copy")
    loaded = load_folder(tmp_path / "copy")
    assert loaded.config == model.config
    torch.testing.assert_close(
        loaded.network.state_dict(), model.network.state_dict(), atol=0, rtol=0
    )
    assert {name: each.tokens for name, each in loaded.vocabularies.items()} == {
        name: each.tokens for name, each in model.vocabularies.items()
    }


def test_empty_text_keeps_its_record_and_a_list_is_joined(digits_model):
    texts = ["", " \n", [], ["3 1", "2"], "3 1\n2"]
    outputs = decode(digits_model, stdin=[{"document": text} for text in texts]).outputs
    assert outputs[:3] == ["", "", ""] and outputs[3] == outputs[4] != ""


def test_records_before_a_bad_one_are_answered(digits_model):
    result = decode(digits_model, stdin=[*UNSEEN[:3], {"text": "1"}], status=1)
    assert len(result.outputs) == 3 and "line 4" in result.stderr


def test_nbest_widens_the_beam_and_lists_distinct_texts(digits_model):
    counts = []
    for record in decode(digits_model, "--beam", 2, "--nbest", 6, stdin=UNSEEN[:5]).records:
        (entry,) = record["nbest"]
        texts, scores = zip(*((h["text"], h["score"]) for h in entry["hypotheses"]), strict=True)
        assert (entry["source"], texts[0]) == (record["document"], record["output"])
        assert len(set(texts)) == len(texts) and list(scores) == sorted(scores, reverse=True)
        counts.append(len(texts))
    assert min(counts) > 2 and max(counts) == 6  # two of a beam may spell the same text


def test_losses_are_counted(digits_model):
    assert decode(digits_model).stderr == ""
    texts = ["1 " * 500, "cats and dogs " * 9, "今天下雨", "4 2 9 7"]
    warnings = decode(digits_model, stdin=[{"document": text} for text in texts]).stderr
    assert "1 of 4 inputs were truncated" in warnings
    assert "1 of 4 inputs do not look like en" in warnings
    assert "unknown to the model" in warnings
    for beam in (1, 4):
        cut = decode(digits_model, "--max-length", 2, "--beam", beam)
        lengths = list(map(len, cut.outputs))
        assert max(lengths) == 2 and f" {lengths.count(2)} of 100 outputs were cut" in cut.stderr


def test_the_default_model_is_the_variable_then_the_folder_then_starter(digits_model, monkeypatch):
    assert "using starter" in ncls("decode").stderr
    shutil.copytree(digits_model, "model")
    assert "using ./model" in ncls("decode").stderr
    monkeypatch.setenv("NCLS_MODEL", "nowhere")
    assert 'no model "nowhere"' in ncls("decode", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task mt", "its tasks are cls (cls, en to zh), ms"),
        ("--target-lang de", "no task into de"),
        ("--min-length 9 --max-length 3", "over max_length"),
        ("--beam 99999", "beam must be"),
        ("--length-penalty nan", "length_penalty must be"),
        ("--device tpu", "device must be"),
    ],
)
def test_wrong_flags_exit_2(digits_model, arguments, message):
    assert message in decode(digits_model, *arguments.split(), status=2).stderr


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"\0" * 9), "damaged"),
        (lambda folder: (folder / "model.safetensors").unlink(), "damaged"),
        (
            lambda folder: (
                shutil.copy(folder / "vocab.source.jsonl", "elsewhere.jsonl")
                and edit_config(folder, source_vocabulary="../elsewhere.jsonl")
            ),
            "outside the folder",
        ),
        (lambda folder: edit_config(folder, prefix_tokens=["<x>"]), "damaged"),
        (lambda folder: edit_config(folder, format_version=99), "newer model format"),
    ],
)
def test_a_bad_folder_says_what_is_wrong(digits_model, tmp_path, damage, message):
    folder = shutil.copytree(digits_model, tmp_path / "copy")
    damage(folder)
    assert message in decode(folder, status=1).stderr
