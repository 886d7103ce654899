"""train --init-embeddings, from a small random encoder."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from checkpoints import save_encoder
from conftest import EN2ZH, ncls, read
from hypothesis import example, given
from hypothesis import strategies as st
from safetensors.torch import load_file
from torch.nn import functional as F
from training import DIGITS, TINY, assert_same_weights, load_folder

from ncls_cli.text.placeholders import PLACEHOLDERS
from ncls_cli.text.script import tidy_spaces
from ncls_cli.text.vocabulary import UNK

RECORDS = [{**record, "target": f"{record['target']}，好"} for record in read(EN2ZH)[:20]]


def train(encoder, *flags, status=0):
    return ncls(*TINY, "--init-embeddings", encoder, *flags, stdin=RECORDS, status=status)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder") / "xlm")


@pytest.fixture(scope="module")
def model(encoder):
    train(encoder, "--steps", 3, "--mode", "cls+ms", "--copy", "--out", encoder.with_name("model"))
    return load_folder(encoder.with_name("model"))


@given(st.text(st.sampled_from("ab1 中文，“(-${}") | st.characters(exclude_categories=["Cs"])))
@example("据Trump称， Zoë 的龘🙂ＢＥＲＴ ﬁ anti- war <unk> <0x41> {1}")
@example("a▁b ▁")
def test_any_text_survives_tokenization(model, text):
    (vocabulary,) = model.vocabularies.values()
    line = tidy_spaces(text.replace("\ufffd", ""))  # which stands for half a character
    ids = vocabulary.encode(line)
    assert UNK not in ids and vocabulary.decode(ids) == line


def test_a_name_is_the_same_tokens_in_either_language(model):
    (vocabulary,) = model.vocabularies.values()
    name = vocabulary.encode("network")
    for before in ("据", "anti-", "“", "the "):
        assert vocabulary.encode(f"{before}network")[-len(name) :] == name
    assert all(len(vocabulary.encode(mark)) == 1 for mark in PLACEHOLDERS)


def test_every_token_can_be_copied(model):
    (vocabulary,) = model.vocabularies.values()
    ids = torch.tensor(vocabulary.encode("Zoë 龘，network {3}"))
    copier = model.network.decoder("cls").head.copier
    assert copier.tokens[ids, 0].tolist() == ids.tolist() and copier.strengths[ids, 0].eq(1).all()


def test_the_vocabulary_is_cut_to_the_scripts_at_hand_and_not_to_the_words(model):
    (vocabulary,) = model.vocabularies.values()
    assert "，" in vocabulary.tokens and not any("и" in token for token in vocabulary.tokens)
    used = {piece for r in RECORDS for text in r.values() for piece in vocabulary.pieces(text)}
    assert len([t for t in vocabulary.tokens if t not in used and t.strip("▁").isalpha()]) > 50


def test_the_source_keeps_the_encoders_geometry_while_the_target_learns(encoder, model):
    """The network is wider than the encoder, so the projection loses nothing."""
    (vocabulary,) = model.vocabularies.values()
    pieces = json.loads((encoder / "tokenizer.json").read_bytes())["model"]["vocab"]
    rows = {text: row for row, (text, _) in enumerate(pieces)}
    rows["，"] = rows[","]
    ids = [i for i, token in enumerate(vocabulary.tokens) if token in rows and i > 4]
    (table,) = load_file(encoder / "model.safetensors").values()
    theirs = table[[rows[vocabulary.tokens[i]] for i in ids]]
    theirs = F.normalize(theirs - theirs.mean(dim=0))
    source = model.network.encoder.embedding.weight[ids]
    torch.testing.assert_close(source @ source.T, theirs @ theirs.T, atol=0.02, rtol=0)
    assert not model.network.decoder("cls").embedding.weight[ids].equal(source)


def test_the_run_resumes_and_decodes_without_the_encoder(encoder):
    own = shutil.copytree(encoder, Path("own"))
    flags = ("--set", "softmax_samples=50", "--copy", "--device", "cpu")
    train(own, *flags, "--steps", 6, "--out", "whole")
    train(own, *flags, "--steps", 3)
    shutil.rmtree(own)
    train(own, *flags, "--steps", 6)
    assert_same_weights("whole/model.safetensors", "model/model.safetensors")
    assert all(ncls("decode", "--max-length", 3, stdin=RECORDS[:2]).outputs)


def test_a_child_keeps_the_source_embeddings_and_takes_the_preset_for_them(encoder, model):
    flags = ("--init", encoder.with_name("model"), "--steps", 2)
    assert "preset adapt" in ncls("train", *flags, stdin=RECORDS).stderr
    child = load_folder("model").network
    assert child.encoder.embedding.weight.equal(model.network.encoder.embedding.weight)
    assert "preset adapt" in ncls("train", *flags, stdin=RECORDS).stderr


def test_a_fine_tuning_that_began_before_its_parent_changed_keeps_its_preset(
    encoder, model, digits_model
):
    """As when an upgrade replaces starter."""
    shutil.copytree(digits_model, "parent")
    command = ("train", "--init", "parent", "--steps")
    assert "preset finetune" in ncls(*command, 1, stdin=DIGITS).stderr
    shutil.rmtree("parent")
    shutil.copytree(encoder.with_name("model"), "parent")
    resumed = ncls(*command, 2, stdin=DIGITS).stderr
    assert "preset finetune" in resumed and "after step 1" in resumed
    assert "preset adapt" in ncls(*command, 1, "--overwrite", stdin=DIGITS).stderr


def test_what_cannot_work_is_refused_with_the_cause(encoder, checkpoint):
    assert "XLM-R family" in train(checkpoint("bart"), status=1).stderr
    assert 'no model "./nowhere"' in train("./nowhere", status=1).stderr
    assert "--source-vocab-size" in train(encoder, "--target-unit", "char", status=2).stderr
    assert "at least 400" in train(encoder, "--source-vocab-size", 99, status=2).stderr
    assert "the --init model" in train(encoder, "--init", "starter", status=2).stderr
