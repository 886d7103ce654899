"""An exported model writes in transformers what it writes in ncls."""

from pathlib import Path

import pytest
import torch
import transformers
from checkpoints import FAMILIES
from conftest import EN2ZH, ncls, read

from ncls_cli.model.pretrained.conversion import open_checkpoint
from ncls_cli.model.storage import load_model

RECORDS = [record | {"document": record["summary"]} for record in read(EN2ZH)[:8]]


def fine_tune(parent, *flags):
    settings = ("--steps", 2, "--precision", "fp32", "--set", "max_target_length=40")
    ncls("train", "--init", parent, "--mode", "cls+ms", *settings, *flags, stdin=RECORDS)


@pytest.mark.parametrize("family", [*FAMILIES, "nllb"])
def test_transformers_generates_what_decode_does(checkpoint, family):
    fine_tune(checkpoint(family))
    written = []
    for task in ("cls", "ms"):
        told = ncls("export", "--task", task, "--out", task).stderr
        prefix = ">>cmn_Hans<< " if family == "marian" else ""
        assert prefix in told
        tokenizer = transformers.AutoTokenizer.from_pretrained(task)
        network = transformers.AutoModelForSeq2SeqLM.from_pretrained(task)
        rows = [
            network.generate(**tokenizer(prefix + r["document"], return_tensors="pt"))[0]
            for r in RECORDS
        ]
        flags = ("--task", task, "--precision", "fp32", "--unconstrained")
        ours = ncls("decode", *flags, stdin=RECORDS).outputs
        assert [tokenizer.decode(row, skip_special_tokens=True).strip() for row in rows] == ours
        written += ours
    assert len(set(written)) > 2
    converters = pytest.importorskip("ctranslate2.converters")
    converters.TransformersConverter("cls").convert("converted")
    assert Path("converted/model.bin").exists()


def test_nllb_has_transformers_logits_on_our_core(checkpoint):
    pretrained, model = open_checkpoint(str(checkpoint("nllb")))
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint("nllb"))
    source, target = torch.tensor([[20, 31, 42, 9]]), torch.tensor([[17, 50, 8]])
    network = load_model(model).network
    decoder = network.decoder("pretrained")
    found = decoder.head.log_probs(decoder(target, network.encoder(source)), None)
    expected = theirs(source, decoder_input_ids=target).logits.log_softmax(dim=2)
    rows = pretrained.vocabularies["tokenizer.source"].their_ids
    torch.testing.assert_close(found, expected[:, :, rows], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("flag", "reason"), [("--copy", "--copy"), ("--share-decoder", "share a decoder")]
)
def test_a_model_with_no_such_form_is_refused(checkpoint, flag, reason):
    fine_tune(checkpoint("bart"), flag)
    assert reason in ncls("export", "--out", "out", status=1).stderr
    assert "not fine-tuned" in ncls("export", "-m", "starter", "--out", "out", status=1).stderr
    assert "not empty" in ncls("export", "--out", "model", status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["model"]
