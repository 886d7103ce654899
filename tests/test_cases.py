"""Small inputs of the kinds that other tools get wrong: `ncls ARGS` on `record` gives `expect`."""

from pathlib import Path

import pytest
from conftest import ncls, read

CASES = read(Path(__file__).parent / "cases.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_case(case):
    expected = case["expect"]
    results = ncls(*case["args"], stdin=[case["record"]]).records
    found = [{key: result[key] for key in expected or ()} for result in results]
    assert found == ([] if expected is None else [expected])
