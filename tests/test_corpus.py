from collections import Counter

import pytest
from conftest import ncls, read, write

from ncls_cli.corpus.sampling import draw

RECORDS = [{"id": number, "document": f"Text number {number}."} for number in range(40)]


def ids(records):
    return [record["id"] for record in records]


def test_stats_gives_the_papers_table():
    records = [
        {"document": "It rains today. We stay in.", "target": "下雨。", "output": ["a , b", "c"]},
        {"document": "Cats nap.", "target": "猫 在睡。好。", "output": ["今天我们学习。"]},
    ]
    (result,) = ncls("stats", stdin=records).records
    assert result["count"] == 2
    assert result["fields"]["document"] == {
        "count": 2,
        "unit": "word",
        "mean_length": 4,
        "mean_sentences": 1.5,
        "mean_sentence_length": 2.67,
    }
    assert [result["fields"]["target"][key] for key in ("unit", "mean_length")] == ["char", 4.5]
    segments = {"count": 3, "min_length": 1, "mean_length": 2.67, "max_length": 4}
    assert result["fields"]["output"]["segments"] == segments


def test_stats_counts_each_file_and_any_field(tmp_path):
    files = write(tmp_path / "a", [{"body": "x y"}]), write(tmp_path / "b", [{"body": ""}] * 3)
    results = ncls("stats", "--field", "body", *files).records
    assert [(r["count"], r["fields"]["body"]["mean_length"]) for r in results] == [(1, 2), (3, 0)]
    assert "--field" in ncls("stats", *files, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "size"), [("-n 7", 7), ("--fraction 0.25", 10), ("-n 0", 0), ("-n 99", 40)]
)
@pytest.mark.parametrize("rest", ["rest.jsonl", "rest.jsonl.gz"])
def test_a_sample_and_its_rest_split_the_input_in_order(flags, size, rest):
    result = ncls("sample", *flags.split(), "--rest", rest, stdin=RECORDS)
    drawn = ids(result.records)
    assert len(drawn) == size and drawn == sorted(drawn)
    assert read(rest) == [record for record in RECORDS if record["id"] not in drawn]
    assert ("only 40 records" in result.stderr) == (flags == "-n 99")


def test_a_sample_is_seeded_and_even():
    one, same, other = (ncls("sample", "-n", 5, "--seed", s, stdin=RECORDS) for s in (1, 1, 2))
    assert one == same != other
    times = Counter(
        line
        for seed in range(600)
        for line, chosen in draw(RECORDS[:6], lambda _: 2, seed)
        if chosen
    )
    assert len(times) == 6 and all(160 < count < 240 for count in times.values())


def test_exclusion_sees_through_case_spacing_and_punctuation(tmp_path):
    texts = ["text  NUMBER 3", ["Text", "number ５！"], "今 天 下 雨", ""]
    test = write(tmp_path / "test.jsonl", [{"document": text} for text in texts])
    records = [*RECORDS[:7], {"id": 7, "document": "今天下雨。"}, {"id": 8, "document": ""}]
    result = ncls("sample", "--exclude", test, stdin=records)
    assert ids(result.records) == [0, 1, 2, 4, 6, 8] and "excluded: 3" in result.stderr
    drawn = ncls("sample", "--exclude", test, "-n", 2, "--rest", "rest", stdin=records).records
    assert sorted(ids(drawn + read("rest"))) == ids(result.records)


def test_no_file_is_lost_to_rest(tmp_path):
    data, rest = write(tmp_path / "data", RECORDS), write(tmp_path / "rest", RECORDS)
    assert "is an input" in ncls("sample", "-n", 1, "--rest", "data", data, status=2).stderr
    ncls("sample", "-n", 1, "--rest", rest, stdin=b"{}\nnot json", status=1)
    assert read(data) == read(rest) == RECORDS


@pytest.mark.parametrize(
    "flags", ["", "-n 1 --fraction 0.5", "--rest r --exclude e", "--fraction nan"]
)
def test_sample_needs_to_be_told_one_size(flags):
    assert "--fraction" in ncls("sample", *flags.split(), stdin=RECORDS, status=2).stderr
