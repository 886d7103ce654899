"""The Python names give what the commands give."""

import logging

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read

import ncls_cli
from ncls_cli import NclsError, Summarizer, Translator, score

RECORDS = [*read(EN2ZH)[:3], {"document": "", "summary": ""}, *read(ZH2EN)[:3]]
DOCUMENTS = [record["document"] for record in RECORDS]


def test_the_public_names():
    names = ["NclsError", "Summarizer", "Translator", "__version__", "score", "summarize"]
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
        (lambda: Summarizer("starter", beams=2), NclsError, 'did you mean "beam"'),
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
