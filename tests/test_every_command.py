"""The rules for input, held to each command that reads records."""

import pytest
from conftest import EN2ZH, jsonl, ncls, read

ODD = {
    "document": "Half \ud83d a smile.\u2028這是ＡＩ模型！Mixed 文本 stays.",
    "summary": "Half \ud83d a smile",
    "target": "半個\ud83d微笑",
}
RECORDS = [
    {**record, "back_translation": record["summary"], "guess": record["target"][1:]}
    for record in (*read(EN2ZH)[:3], ODD)
]
FILTERS = [
    "segment",
    "segment --criterion punct-len --len 5",
    "lexrank -n 1",
    "decode -m starter --beam 1",
    "translate -m cmd:cat --source-lang en --cache cache.db",
]
COMMANDS = [
    *FILTERS,
    "rtt-filter",
    "check --field guess",
    "summarize --translator cmd:cat",
    "split-pairs",
    "sample -n 2",
    "stats",
    "vocab --unit char",
    "score --field guess",
    "score --field guess --metric bleu --per-record",
    "report --field guess",
    "import --format jsonl",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_saved_file_and_a_skipped_record_change_nothing(command):
    clean = jsonl(RECORDS)
    expected = ncls(*command.split(), stdin=clean).stdout
    assert expected
    saved = b"\xef\xbb\xbf" + clean.rstrip().replace(b"\n", b"\r\n \r\n")
    assert ncls(*command.split(), stdin=saved).stdout == expected

    assert "stdin, line 5: " in ncls(*command.split(), stdin=clean + b"{]", status=1).stderr
    skipping = ncls(*command.split(), "--skip-invalid", stdin=clean + b"{]")
    assert skipping.stdout == expected and "skipped: 1" in skipping.stderr


@pytest.mark.parametrize("command", FILTERS)
def test_empty_text_keeps_its_record_and_any_text_can_be_printed(command):
    records = [{"document": ""}, ODD, {"document": " \n"}]
    outputs = ncls(*command.split(), stdin=records).outputs
    assert list(map(bool, outputs)) == [False, True, False]
    assert ncls(*command.split(), "--text", stdin=[ODD]).stdout.strip()
