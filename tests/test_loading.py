"""A model is loaded once, and a checkpoint that only torch can read is converted once."""

import shutil
from pathlib import Path

import pytest
import torch
from conftest import EN2ZH, ZH2EN, ncls, read
from safetensors.torch import load_file

from ncls_cli.backends import loading
from ncls_cli.model.pretrained import conversion

RECORDS = [{"document": record["summary"]} for record in read(EN2ZH)[:3]]


@pytest.fixture
def conversions(monkeypatch, tmp_path):
    made, convert = [], conversion.read_network
    monkeypatch.setenv("NCLS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(conversion, "read_network", lambda *a: made.append(1) or convert(*a))
    return made


@pytest.fixture
def pickled(checkpoint):
    """A checkpoint with its weights in pytorch_model.bin, as OPUS-MT has them."""

    def save(family, name=None):
        folder = Path(shutil.copytree(checkpoint(family), name or family))
        torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
        return folder

    return save


def decode(model):
    return ncls("decode", "-m", model, stdin=RECORDS).outputs


def copies():
    return list(Path("cache").glob("converted/*/*"))


def change_weights(folder):
    weights = torch.load(folder / "pytorch_model.bin")
    weights["model.decoder.layers.0.fc1.weight"].neg_()
    torch.save(weights, folder / "pytorch_model.bin")


def test_a_bilingual_round_trip_loads_starter_once(monkeypatch):
    loads, load = [], loading.open_engine
    monkeypatch.setattr(loading, "open_engine", lambda *a: loads.append(1) or load(*a))
    records = [{"summary": read(path)[0]["summary"]} for path in (EN2ZH, ZH2EN)]
    flags = ("--forward", "starter", "--backward", "starter", "--keep-all", "--beam", 1)
    assert len(ncls("rtt-filter", *flags, stdin=records).records) == 2 and loads == [1]


@pytest.mark.parametrize("family", ["marian", "bart", "mbart", "mbart50"])
def test_pickled_weights_write_what_safetensors_do(checkpoint, pickled, conversions, family):
    expected, folder = decode(checkpoint(family)), pickled(family)
    assert not conversions and not copies()
    Path("cache").touch()  # a file, so that not even root can write under it
    assert decode(folder) == expected
    Path("cache").unlink()
    assert decode(folder) == decode(folder) == expected
    assert len(conversions) == 2 and len(copies()) == 1


def test_a_copy_follows_a_folders_files(pickled, conversions):
    before = decode(folder := pickled("bart"))
    change_weights(folder)
    assert decode(folder) != before and len(copies()) == 1


def test_a_copy_follows_the_hubs_revision(pickled, conversions, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository, outputs = tmp_path / "hub" / "models--owner--name", []
    (repository / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        pickled("bart", repository / "snapshots" / commit)
    change_weights(repository / "snapshots" / commit)
    for commit in ("a" * 40, "a" * 40, "b" * 40):
        (repository / "refs" / "main").write_text(commit)
        outputs.append(decode("owner/name"))
    assert outputs[0] == outputs[1] != outputs[2] and len(conversions) == 2 and len(copies()) == 1


def test_a_full_disk_leaves_no_part_of_a_copy(pickled, conversions, monkeypatch):
    folder, write_copy = pickled("bart"), conversion._write_copy

    def filling(name, place):
        write_copy(name, place)
        if "converted" in place.parts:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(conversion, "_write_copy", filling)
        outputs = decode(folder)
    assert not copies() and outputs == decode(folder)


@pytest.mark.parametrize("kept", [0.5, 1])
def test_a_damaged_copy_is_not_used(pickled, conversions, kept):
    before = decode(folder := pickled("bart"))
    path = copies()[0] / "model.safetensors"
    path.write_bytes(bytes(int(kept * path.stat().st_size)))
    assert decode(folder) == before and len(conversions) == 2


def test_the_least_recently_used_copies_go(pickled, conversions, monkeypatch):
    monkeypatch.setattr(conversion, "_MOST_COPIES", 2)
    first, second, third = map(pickled, ("bart", "marian", "mbart"))
    for folder in (first, second, first, third, first):
        decode(folder)
    assert len(conversions) == 3 and len(copies()) == 2
