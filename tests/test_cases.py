"""Small inputs of the kinds that other tools get wrong: `ncls ARGS` on `record` gives `expect`."""

from pathlib import Path

import pytest
from conftest import ncls, read

CASES = read(Path(__file__).parent / "cases.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_case(case):
    (result,) = ncls(*case["args"], stdin=[case["record"]]).records
    assert {key: result[key] for key in case["expect"]} == case["expect"]
