"""A model is loaded once, and a checkpoint is converted once."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read
from safetensors.torch import load_file, save_file

from ncls_cli.backends import loading
from ncls_cli.model.pretrained import conversion

RECORDS = [{"document": record["summary"]} for record in read(EN2ZH)[:3]]


@pytest.fixture
def conversions(monkeypatch, tmp_path):
    made, convert = [], conversion.convert_network
    monkeypatch.setenv("NCLS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(conversion, "convert_network", lambda *a: made.append(1) or convert(*a))
    return made


def decode(model):
    return ncls("decode", "-m", model, "--precision", "fp32", stdin=RECORDS).outputs


def copies():
    return list(Path("cache").glob("converted/*/*"))


def change_weights(folder):
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    weights["model.decoder.layers.0.fc1.weight"].neg_()
    save_file(weights, folder / "model.safetensors")


def test_a_bilingual_round_trip_loads_starter_once(monkeypatch):
    loads, load = [], loading.load_model
    monkeypatch.setattr(loading, "load_model", lambda *a: loads.append(1) or load(*a))
    records = [{"summary": read(path)[0]["summary"]} for path in (EN2ZH, ZH2EN)]
    flags = ("--forward", "starter", "--backward", "starter", "--keep-all", "--beam", 1)
    assert len(ncls("rtt-filter", *flags, stdin=records).records) == 2 and loads == [1]


@pytest.mark.parametrize("family", ["marian", "bart", "mbart", "mbart50"])
def test_a_copy_writes_what_a_checkpoint_does_where_none_can_be_kept(
    checkpoint, conversions, family
):
    Path("cache").touch()  # a file, so that not even root can write under it
    uncached = decode(checkpoint(family))
    Path("cache").unlink()
    assert decode(checkpoint(family)) == decode(checkpoint(family)) == uncached
    assert len(conversions) == 2 and len(copies()) == 1


def test_a_copy_follows_a_folders_files(checkpoint, conversions):
    folder = Path(shutil.copytree(checkpoint("bart"), "bart"))
    before = decode(folder)
    change_weights(folder)
    assert decode(folder) != before and len(copies()) == 1


def test_a_copy_follows_the_hubs_revision(checkpoint, conversions, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository, outputs = tmp_path / "hub" / "models--owner--name", []
    (repository / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        shutil.copytree(checkpoint("bart"), repository / "snapshots" / commit)
    change_weights(repository / "snapshots" / commit)
    for commit in ("a" * 40, "a" * 40, "b" * 40):
        (repository / "refs" / "main").write_text(commit)
        outputs.append(decode("owner/name"))
    assert outputs[0] == outputs[1] != outputs[2] and len(conversions) == 2 and len(copies()) == 1


def test_a_full_disk_leaves_no_part_of_a_copy(checkpoint, conversions, monkeypatch):
    def filling(_, path, _metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(conversion, "save_file", filling)
        outputs = decode(checkpoint("bart"))
    assert not copies() and outputs == decode(checkpoint("bart"))


@pytest.mark.parametrize("file", ["model.safetensors", "description.json", "tokenizer.json"])
@pytest.mark.parametrize("kept", [0.5, 1])
def test_a_damaged_copy_is_not_used(checkpoint, conversions, file, kept):
    before = decode(checkpoint("bart"))
    path = copies()[0] / file
    path.write_bytes(bytes(int(kept * path.stat().st_size)))
    assert decode(checkpoint("bart")) == before and len(conversions) == 2


def test_the_least_recently_used_copies_go(checkpoint, conversions, monkeypatch):
    monkeypatch.setattr(conversion, "_MOST_COPIES", 2)
    for family in ("bart", "marian", "bart", "mbart", "bart"):
        decode(checkpoint(family))
    assert len(conversions) == 3 and len(copies()) == 2


def test_reading_a_models_config_needs_no_torch():
    script = (
        "import sys; from ncls_cli.model.folder import load_config, load_vocabularies; "
        "from ncls_cli.backends.names import STARTER_FOLDER as folder; "
        "load_vocabularies(folder, load_config(folder)); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
