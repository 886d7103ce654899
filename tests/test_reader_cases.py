"""Small files of the kinds that readers get wrong, each with what must and must not be read."""

import json
from pathlib import Path

import pytest
from conftest import ncls, read

FOLDER = Path(__file__).parent / "reader_cases"


@pytest.mark.parametrize("case", read(FOLDER / "cases.jsonl"), ids=lambda case: case["why"])
def test_case(case):
    *arguments, name = case["args"]
    value = ncls(*arguments, FOLDER / name).records[0][case["field"]]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    assert not [each for each in case["lacks"] if each in text]
    for each in case["contains"]:
        assert each in text
        text = text.partition(each)[2]
