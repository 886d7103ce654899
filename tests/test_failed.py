"""Every record gets a result or an error, and --failed keeps those that are to be run again."""

from pathlib import Path

import pytest
from conftest import ncls, read
from loopback import Reply

from ncls_cli import NclsError, Translator

PICKY = "cmd:sed s/.*bad.*//"  # an empty translation is an error
RECORDS = [
    {"id": 1, "document": "One good thing."},
    {"id": "b", "document": "One bad thing.", "topic": "x"},
    {"id": 3, "document": "Another good thing."},
]
COMMANDS = ["translate -m", "summarize --translator"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failed_record_is_named_and_kept_and_the_others_are_done(command):
    result = ncls(*command.split(), PICKY, "--failed", "again.jsonl", stdin=RECORDS, status=1)
    assert result.outputs == ["One good thing.", "Another good thing."]
    assert "stdin, line 2 (id b): " in result.stderr
    (failed,) = read("again.jsonl")
    assert "empty translation" in failed.pop("error") and failed == RECORDS[1]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("own", [{}, {"error": "the user's own field"}])
def test_running_the_failed_records_again_gives_what_a_clean_run_gives(command, own):
    records, command = [record | own for record in RECORDS], command.split()
    ncls(*command, PICKY, "--failed", "first.jsonl", stdin=records, status=1)
    ncls(*command, PICKY, "--failed", "second.jsonl", "first.jsonl", status=1)
    again = ncls(*command, "cmd:cat", "--failed", "third.jsonl", "second.jsonl")
    assert again.records == ncls(*command, "cmd:cat", stdin=records).records[1:2]
    assert read("third.jsonl") == []


@pytest.mark.parametrize("command", COMMANDS)
def test_with_skip_invalid_a_failure_is_only_a_warning(command):
    flags = ("--failed", "again.jsonl", "--skip-invalid")
    result = ncls(*command.split(), PICKY, *flags, stdin=RECORDS)
    assert len(result.records) == 2 and len(read("again.jsonl")) == 1


@pytest.mark.parametrize("command", [*COMMANDS, "decode -m"])
def test_failed_records_never_replace_the_input(command):
    Path("in.jsonl").write_text(line := '{"document": "It rained."}\n')
    ncls(*command.split(), "starter", "--failed", "in.jsonl", "in.jsonl", status=2)
    assert Path("in.jsonl").read_text() == line


def test_a_refused_key_stops_the_run_after_what_is_finished_is_written(service):
    service.script.extend([Reply(), Reply(401)])
    flags = ("-m", "openai:m", "--base-url", service.url, "--jobs", 1, "--failed", "again.jsonl")
    result = ncls("translate", *flags, stdin=RECORDS, status=1)
    assert result.outputs == ["ONE GOOD THING."] and result.stderr.count("401") == 1
    assert [record["id"] for record in read("again.jsonl")] == ["b", 3]
    assert len(service.calls) == 2


def test_a_service_that_fails_every_text_is_given_up_on(service):
    service.answer = lambda _: ""
    records = [{"document": f"line {number}"} for number in range(200)]
    flags = ("-m", "openai:m", "--base-url", service.url, "--jobs", 1, "--failed", "again.jsonl")
    assert not ncls("translate", *flags, stdin=records, status=1).stdout
    assert len(service.calls) < 20 and len(read("again.jsonl")) == 200


def test_a_file_that_cannot_be_read_is_a_failed_record():
    Path("good.txt").write_text("One good thing.")
    Path("broken.docx").write_bytes(b"not a document")
    flags = ("--translator", "cmd:cat", "--failed", "again.jsonl")
    assert ncls("summarize", *flags, "broken.docx", "good.txt", status=1).outputs == [
        "One good thing."
    ]
    (failed,) = read("again.jsonl")
    assert failed["id"] == "broken.docx" and failed["error"]


def test_python_callers_are_told_which_text_failed():
    with pytest.raises(NclsError, match="text 2"):
        Translator(PICKY).translate([record["document"] for record in RECORDS])
