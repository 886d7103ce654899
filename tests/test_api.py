"""The Python names give what the commands give."""

import inspect
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, ZH2EN, ncls, read
from loopback import Reply

import ncls_cli
from ncls_cli import NclsError, Pipeline, Summarizer, Translator, score
from ncls_cli.commands import main

RECORDS = [*read(EN2ZH)[:3], {"document": "", "summary": ""}, *read(ZH2EN)[:3]]
DOCUMENTS = [record["document"] for record in RECORDS]


def test_the_public_names():
    names = [
        "NclsError",
        "Pipeline",
        "Summarizer",
        "Translator",
        "__version__",
        "score",
        "summarize",
    ]
    assert ncls_cli.__all__ == names
    assert not hasattr(ncls_cli, "Request")


def test_summarize_is_decode():
    flags = ("-m", "starter", "--task", "ms", "--beam", 2, "--max-length", 5)
    summarizer = Summarizer("starter", task="ms", beam=2, max_length=5)
    assert summarizer.summarize(iter(DOCUMENTS)) == ncls("decode", *flags, stdin=RECORDS).outputs


def test_translate_is_translate(service):
    expected = ncls("translate", "-m", "starter", "--beam", 1, stdin=RECORDS).outputs
    assert Translator("starter", beam=1).translate(DOCUMENTS) == expected
    remote = Translator("openai:any", base_url=service.url)
    assert remote.translate(["It sailed. All cheered."]) == ["IT SAILED.\nALL CHEERED."]


@pytest.mark.parametrize(
    ("kind", "command"),
    [(Pipeline, "summarize"), (Summarizer, "decode"), (Translator, "translate")],
)
def test_a_class_takes_every_option_of_its_command(kind, command):
    flags = {
        next(name for name in option.opts if name.startswith("--"))[2:].replace("-", "_")
        for option in main.get_command(None, command).params
        if option.name != "files"
    }
    for_stdout = {"as", "text", "failed"}
    assert set(inspect.signature(kind).parameters) == flags - for_stdout | {"api_key"}


def test_threads_that_share_a_pipeline_get_what_summarize_gives():
    inputs = [*RECORDS, ROOT / "examples" / "articles" / "floods.md"]
    flags = "--translator", "starter", "-n", 1, "-", inputs[-1]
    expected = ncls("summarize", *flags, stdin=RECORDS).records
    pipeline = Pipeline(translator="starter", sentences=2, cache="cache.db")
    with pipeline, ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda each: pipeline.summarize(each, sentences=1)[0], inputs)
        assert list(found) == expected


def test_a_pipeline_gives_a_record_for_every_input(service):
    Path("bad.jsonl").write_text("{]")
    inputs = ["absent.txt", {"id": 7}, {"document": "It sank."}, "bad.jsonl", {"document": "Hi."}]
    options = {"model": "openai:m", "base_url": service.url, "api_key": "own-key", "jobs": 1}
    service.script.append(Reply(hang=True))
    pipeline = Pipeline(**options, timeout=2, retries=0)
    *failed, done = pipeline.summarize(inputs)
    causes = ["cannot be read", 'no "document"', "timed out", "not valid JSON"]
    assert all(cause in record["error"] for cause, record in zip(causes, failed, strict=True))
    assert "HI." in done["output"] and failed[1]["id"] == 7 and "own-key" not in repr(pipeline)
    assert service.calls[0].headers["authorization"] == "Bearer own-key"
    assert "error" not in pipeline.summarize(failed[2])[0]  # it can be given again as it is
    assert len(Pipeline(**options, skip_invalid=True).summarize(inputs)) == 2


def test_a_pipeline_merges_and_remembers_what_it_has_delivered(service):
    options = {"translator": "google", "base_url": service.url, "sentences": 1}
    pipeline, copies = Pipeline(**options, merge=True, seen="seen.db"), [RECORDS[0]] * 2
    service.script.append(Reply(401))
    assert "401" in pipeline.summarize(copies)[0]["error"]
    assert [len(pipeline.summarize(copies)) for _ in range(2)] == [1, 0]


def test_unconstrained_keeps_a_wrong_number(service):
    service.answer = lambda text: "它载客40人。"
    for unconstrained, requests in ((True, 1), (False, 2)):
        service.calls.clear()
        translator = Translator("openai:m", base_url=service.url, unconstrained=unconstrained)
        translator.translate(["It carries 300 people."])
        assert len(service.calls) == requests


def test_run_gives_the_commands_records():
    flags = "-m", "starter", "--nbest", 2, "--cost", "--check", "--field", "summary", "--to", "x"
    translator = Translator("starter", nbest=2, cost=True, check=True, field="summary", to="x")
    *done, failed = translator.run([*RECORDS[:2], {}])
    assert done == ncls("translate", *flags, stdin=RECORDS[:2]).records
    assert 'no "summary"' in failed["error"]


def test_score_is_score():
    records = [{**r, "output": r["target"][2:], "b": r["target"][:-3]} for r in read(EN2ZH)]
    flags = ("--reference", "target", "--reference", "b", "--convention", "paper")
    (expected,) = ncls(
        "score", *flags, "--metric", "rouge", "--metric", "bleu", stdin=records
    ).records
    columns = ([record[name] for record in records] for name in ("output", "target", "b"))
    found = score(*columns, metrics=["rouge", "bleu"], convention="paper")
    assert {"file": "stdin", **found} == expected


def test_a_loss_is_reported_by_the_call_that_had_it(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("ncls_cli"), "propagate", True)
    summarizer = Summarizer("starter", beam=1)
    summarizer.summarize([DOCUMENTS[0] * 20])
    assert "1 of 1 inputs were truncated" in caplog.text
    caplog.clear()
    summarizer.summarize(DOCUMENTS[:1])
    assert "truncated" not in caplog.text


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Summarizer("nowhere"), NclsError, "no model"),
        (lambda: Summarizer("starter", beams=2), TypeError, "beams"),
        (lambda: Pipeline(translator="nowhere"), NclsError, "no model"),
        (lambda: Pipeline(jobs=0), NclsError, "jobs must be"),
        (lambda: Pipeline(encoding="klingon"), NclsError, "no encoding"),
        (lambda: Pipeline().summarize([], sentences=0), NclsError, "sentences must be"),
        (lambda: Summarizer("starter", precision="fp16"), NclsError, "precision must be"),
        (lambda: Translator("starter").translate("one text"), TypeError, "list of strings"),
        (lambda: score(["a"], [["a"]]), TypeError, "list of strings"),
        (lambda: score(["a"]), NclsError, "at least one"),
        (lambda: score(["a"], ["a", "b"]), NclsError, "differ in number"),
        (lambda: score([], []), NclsError, "no records"),
        (lambda: score(["a"], ["a"], metrics="bleu"), NclsError, "metrics must be"),
        (lambda: score(["a"], ["a"], convention="perl"), NclsError, "convention must be"),
    ],
)
def test_a_wrong_call_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
