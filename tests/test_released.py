"""What a release offered, every later version offers. It may add, but never take away or change."""

import json

import pytest
from conftest import ROOT
from released.record import flags, python_names, run

from ncls_cli import __version__

ROWS = [row for path in ROOT.glob("tests/released/*.json") for row in json.loads(path.read_bytes())]
UNSTEADY = {"seconds", "tokens_per_second", "weights"}  # tuning can turn on a rounding error


def released(part):
    found = {key: value for own, key, value in ROWS if own == part}
    assert found
    return pytest.mark.parametrize(("key", "old"), found.items(), ids=[k[:60] for k in found])


def assert_holds(old, new, where=""):
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        for key in old.keys() - UNSTEADY:
            assert_holds(old[key], new[key], f"{where}.{key}")
    elif isinstance(old, list):
        for place, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{where}[{place}]")
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-4, abs=2e-4), where
    elif where.endswith(".signature"):
        assert without_versions(new) == without_versions(old) and new.endswith(__version__)
    else:
        assert new == old, where


def without_versions(signature):
    fields = signature.replace(")", "|").split("|")  # tok:2 is the version of ROUGE's tokens
    return [field for field in fields if not field.startswith(("version:", "sacrebleu:", "tok:2"))]


@released("flags")
def test_a_command_keeps_its_flags(key, old):
    new = flags()[key]
    for flag, was in old.items():
        now = new[flag]
        assert now["takes_value"] == was["takes_value"] and now["repeats"] >= was["repeats"], flag
        assert not now["choices"] or set() < {*was["choices"]} <= {*now["choices"]}, flag


@released("python")
def test_a_python_name_keeps_its_parameters(key, old):
    new = python_names()[key]
    assert_holds(old, new)
    by_place = [name for name, kind in old.items() if "POSITIONAL" in kind]
    assert list(new)[: len(by_place)] == by_place
    assert not [name for name in new.keys() - old.keys() if "_empty" in new[name]]


@released("runs")
def test_a_command_writes_what_it_wrote(key, old):
    assert old
    assert_holds(old, run(key))
