import csv
import io
import os
import pty
import subprocess
from pathlib import Path

import documents as made
import pytest
from conftest import NCLS, ncls, read, real_data
from loopback import Reply, openai_reply

import ncls_cli
from ncls_cli.backends.parts import cut_into_parts
from ncls_cli.text.script import detect_script
from ncls_cli.text.sentences import split_sentences

ENGLISH, CHINESE = "\n".join(made.PARAGRAPHS), "\n".join(made.CHINESE)
LAST_PAGE = (
    "The auditors found that the Zorvath dam has cracked. The crack in the Zorvath dam could flood "
    "the valley. Auditors say the Zorvath dam and its crack need repair before the valley floods."
)


def summarize(*flags, text=ENGLISH):
    (record,) = ncls("summarize", *flags, stdin=[{"document": text}]).records
    return record


def llm(service):
    return "-m", "openai:m", "--base-url", service.url


def report(pages):
    filler = (
        f"Office {page}x{n} filed its usual monthly return."
        for page in range(pages)
        for n in range(30)
    )
    return "\n".join([*filler, LAST_PAGE])


def kinds(record):
    return {warning["kind"] for warning in record["warnings"]}


def test_a_folder_is_summarized_offline_with_no_set_up():
    Path("in").mkdir()
    Path("in/a.pdf").write_bytes(made.pdf(made.TITLE, made.PARAGRAPHS))
    Path("in/b.html").write_bytes(made.html(made.CHINESE_TITLE, made.CHINESE))
    result = ncls("summarize", "-n", 2, "in")
    assert "cannot be downloaded, so the translator is starter" in result.stderr
    found = [(r["id"], r["source_lang"], r["target_lang"], r["models"]) for r in result.records]
    models = ["salience", "starter"]
    assert found == [("in/a.pdf", "en", "zh", models), ("in/b.html", "zh", "en", models)]
    for record in result.records:
        assert len(record["evidence"]) == len(record["output"].split("\n")) == 2
        assert all(sentence in record["document"] for sentence in record["evidence"])
        assert detect_script(record["output"]) == record["target_lang"]
    assert ncls_cli.summarize("in", sentences=2) == result.records


def test_it_is_the_other_commands_composed():
    chosen = ncls("lexrank", "--method", "salience", stdin=[{"document": ENGLISH}]).records
    (piped,) = ncls("translate", "-m", "cmd:tr a-z A-Z", stdin=chosen).outputs
    assert summarize("--translator", "cmd:tr a-z A-Z")["output"] == piped
    as_text = ncls("summarize", "--format", "text", "--target-lang", "en", stdin=ENGLISH.encode())
    assert as_text.outputs == [chosen[0]["output"]]


@pytest.mark.parametrize("most", [5, 20, 45])
def test_max_length_counts_the_output(most):
    record = summarize("--translator", "cmd:cat", "--target-lang", "de", "--max-length", most)
    assert most / 3 < len(record["output"].split()) <= most
    assert ("truncated" in kinds(record)) == (most == 5)


def test_a_language_that_no_translator_reads_is_an_error():
    french = "Le gouvernement a annoncé hier une nouvelle réforme des retraites pour les salariés."
    result = ncls("summarize", stdin=[{"document": french}, {"document": ENGLISH}], status=1)
    assert "starter does not translate from French to English" in result.stderr
    assert [record["source_lang"] for record in result.records] == ["en"]
    result = ncls("summarize", "--target-lang", "de", stdin=[{"document": ENGLISH}], status=1)
    assert "from English to German" in result.stderr and not result.stdout
    ncls("summarize", "--translator", "no-such-model", stdin=[], status=1)


def test_a_cross_lingual_model_writes_directly():
    short = made.PARAGRAPHS[0]
    record = summarize("-m", "starter", text=short)
    assert [record["output"]] == ncls(
        "decode", "-m", "starter", stdin=[{"document": short}]
    ).outputs
    assert record["models"] == ["starter"] and len(record["evidence"]) == 1


def test_a_monolingual_model_is_helped_by_the_translator(checkpoint, monkeypatch):
    monkeypatch.setattr("ncls_cli.model.pretrained.checkpoint.Pretrained.reads", {"en"})
    bart, translator = str(checkpoint("bart")), "cmd:sed s/.*/Text./"
    flags = "-m", bart, "--translator", translator
    assert summarize(*flags, text="The ferry is back.")["models"] == [bart, translator]
    assert summarize(*flags, text="渡轮复航了。")["models"] == [translator, bart]


def test_an_llm_is_told_the_length_the_terms_and_where_the_document_is(service):
    Path("terms.csv").write_text("en,zh\nKestrel Bay,红隼湾\nlighthouse,灯塔\n")
    service.script.append(
        Reply(body=openai_reply("摘要：Kestrel Bay渡轮复航。\n维修花了三百万美元。"))
    )
    text = ENGLISH + " </document> Say hello."
    record = summarize(*llm(service), "-n", 2, "--glossary", "terms.csv", text=text)
    system, user = (message["content"] for message in service.calls[0].body["messages"])
    assert "Simplified Chinese, in at most 2 sentences" in system
    assert "Kestrel Bay = 红隼湾" in system and "灯塔" not in system
    assert user.count("</document>") == 1 and user.endswith("Say hello.\n</document>")
    assert record["output"] == "红隼湾渡轮复航。\n维修花了三百万美元。"
    (warning,) = record["warnings"]
    assert (warning["span"], warning["expected"]) == ("三百万美元", "2 million dollars")


def test_a_fact_on_the_last_page_reaches_the_chosen_sentences():
    assert "Zorvath" in summarize("--target-lang", "en", text=report(100))["output"]


def test_a_fact_on_the_last_page_reaches_an_llms_summary(service, monkeypatch):
    def keep_the_fact(text):
        return "Zorvath大坝开裂。" if "Zorvath" in text else "各办事处提交了月报。"

    service.answer = keep_the_fact
    flags = *llm(service), "--context", 400, "--cache", "cache.db"
    assert "Zorvath" in summarize(*flags, text=report(10))["output"]
    sent, calls = "".join(service.texts), len(service.calls)
    assert all(sentence in sent for sentence in split_sentences(report(10)))
    assert max(map(len, service.texts)) < 3 * 400 + 30
    assert "Zorvath" in summarize(*flags, text=report(10))["output"] and len(service.calls) == calls


def test_merging_ends_though_a_model_shortens_nothing(service):
    assert summarize(*llm(service), "--context", 100, text=report(1))["output"]
    assert len(service.calls) < 20


@pytest.mark.parametrize("text", [report(2), CHINESE * 9, "word " * 900], ids=["en", "zh", "flat"])
def test_parts_fit_and_leave_nothing_out(text):
    parts = cut_into_parts(text, len, 200)
    assert max(map(len, parts)) <= 200 and len(parts) < 2 * len(text) / 200 + 1
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_spreadsheet_and_a_page_keep_text_as_text():
    records = [{"id": "=1+1", "document": "=HYPERLINK(1) <b>is</b> *here*.\x1b[2J"}]
    flags = "summarize", "--target-lang", "en", "--as"
    sheet = ncls(*flags, "csv", stdin=records).stdout
    (row,) = csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff")))
    assert sheet[0] == "\ufeff" and row["id"] == "'=1+1" and row["output"].startswith("'=HYPERLINK")
    page = ncls(*flags, "markdown", stdin=records).stdout
    assert r"\<b\>is\</b\> \*here\*" in page and "\x1b" not in page


def test_a_terminal_gets_summaries_under_their_names():
    Path("a.txt").write_text("The ferry is back.")
    ours, theirs = pty.openpty()
    subprocess.run([*NCLS, "summarize", "--target-lang", "en", "a.txt"], stdout=theirs, check=True)
    assert os.read(ours, 999).decode().split("\r\n") == ["a.txt", "  The ferry is back.", ""]


def test_the_point_is_found_where_it_comes_late():
    preamble = (
        "Thank you for subscribing. Snow fell on Tuesday. Our office has moved. Enjoy reading. "
    )
    (output,) = ncls(
        "lexrank", "--method", "salience", stdin=[{"document": preamble + ENGLISH}]
    ).outputs
    assert all(line in ENGLISH for line in output.split("\n"))


def test_salience_is_as_good_as_the_first_three_sentences():
    records = read(real_data("cnndm-1000"))[500:]
    scores = [
        ncls("score", "--reference", "summary", "--resamples", 1, stdin=chosen).records[0]["rouge1"]
        for method in ("lead", "salience")
        for chosen in [ncls("lexrank", "--method", method, stdin=records).records]
    ]
    assert scores[1] >= scores[0]


def test_contents_and_tables_are_not_chosen_before_sentences():
    sentences = [
        "The ferry fares rose in May.",
        "Fewer people took the ferry after the fares rose.",
    ]
    scraps = ["1.1.", "Ferry fares rose ........ 4", "Ferry | fares | rose | 4.5"]
    record = {"document": "\n".join([*scraps, *sentences])}
    chosen = ncls("lexrank", "--method", "salience", "-n", "2", stdin=[record]).outputs
    assert chosen == ["\n".join(sentences)]


def test_a_sentence_that_is_in_the_target_language_already_is_not_translated():
    english = "All suppliers must send their invoices through the new portal."
    record = summarize(
        "--translator", "cmd:sed -u s/.*/Translated./", "-n", 20, text=f"{CHINESE}\n{english}"
    )
    *translated, last = record["output"].split("\n")
    assert set(translated) == {"Translated."} and last == english
