"""translate's shapes, programs as translators, and the cache."""

import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from conftest import EN2ZH, NCLS, ZH2EN, jsonl, ncls, read, write
from loopback import Reply

from ncls_cli.backends.models import Models
from ncls_cli.backends.seq2seq import EngineGenerator
from ncls_cli.text.direction import Direction

UPPER = "cmd:tr a-z A-Z"


def python(code):
    return f"cmd:{shlex.join([sys.executable, '-c', code])}"


def translate(model, texts, *flags, status=0):
    records = [{"document": text} for text in texts]
    return ncls("translate", "-m", model, *flags, stdin=records, status=status)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Li left. It rained.\nthe end", "DR. LI LEFT.\nIT RAINED.\nTHE END"),
        (["One. Two.", "", "three\nlines\u2028here\r"], ["ONE. TWO.", "", "THREE LINES HERE"]),
        (["same", "...", "same"], ["SAME", "...", "SAME"]),
        ("", ""),
        ([], []),
    ],
)
def test_a_list_keeps_its_length_and_a_string_gets_a_line_a_sentence(text, expected):
    assert translate(UPPER, [text, "next"]).outputs == [expected, "NEXT"]


def test_the_pipe_rule_holds():
    record = {"id": 10**30, "document": "no", "output": "yes", "nbest": []}
    (result,) = ncls("translate", "-m", UPPER, stdin=[record]).records
    assert result == {"id": 10**30, "document": "no", "output": "YES"}


@pytest.mark.parametrize(
    ("target", "output"), [("zh", "云 ok"), ("zh-CN", "云 ok"), ("zh-TW", "雲 ok")]
)
def test_text_that_is_already_in_the_target_language_is_left_alone(target, output):
    assert translate(UPPER, ["云 ok", "a"], "--target-lang", target).outputs == [output, "A"]


def test_a_program_is_run_without_a_shell():
    result = translate("cmd:sed s/a/$HOME/;s/b/`id`/", ["a b $(touch ran)"])
    assert result.outputs == ["$HOME `id` $(touch ran)"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("cmd:sed p", "2 translations for 1"),
        ("cmd:sed s/.*//", "empty"),
        ("cmd:true", "0 translations for 1"),
        ("cmd:false", "status 1"),
        ("cmd:./no-such-program", "cannot be run"),
        (r"cmd:printf '\377\n\377\n'", "not UTF-8"),
    ],
)
def test_a_program_that_misbehaves_is_an_error(model, message):
    result = translate(model, ["one", "two"], status=1)
    assert message in result.stderr and not result.stdout


def test_a_program_that_loses_lines_is_asked_again_in_smaller_batches():
    assert translate("cmd:head -1", ["one", "two", "three"]).outputs == ["one", "two", "three"]


def test_skip_invalid_finds_the_line_at_fault():
    texts = [f"line {number}" for number in range(20)]
    result = translate("cmd:sed /13/d", texts, "--skip-invalid")
    assert result.outputs == texts[:13] + texts[14:] and 'for the text "line 13"' in result.stderr


def test_a_program_can_time_out():
    assert "timed out" in translate("cmd:sleep 60", ["a"], "--timeout", 0.1, status=1).stderr


def test_a_program_may_read_everything_before_it_writes():
    texts = [f"{'word ' * 200}{number}" for number in range(500)]  # more than a pipe holds
    program = python("import sys; sys.stdout.write(sys.stdin.read().replace('\\n', '\\r\\n'))")
    assert translate(program, [texts]).outputs == [texts]


@pytest.mark.parametrize(
    ("text", "source", "target", "pair"),
    [
        ("rain", None, None, "en-zh"),
        ("下雨", None, None, "zh-en"),
        ("rain", None, "zh-TW", "en-zh"),
        ("rain", "eng_Latn", None, "en-zh"),
        ("rain", None, "cmn_Hant", "en-zh"),
        ("rain", None, "German", "en-de"),
        ("pluie", "fr", None, "fr-en"),
        ("Il pleut beaucoup à Paris depuis lundi.", None, "en", "fr-en"),
        ("Il pleut beaucoup à Paris depuis lundi.", None, None, "fr-en"),
        ("今日は雨が降っています。", None, None, "ja-en"),
    ],
)
def test_the_default_is_opus_mt(text, source, target, pair):
    chosen = Models().default_translator(Direction(source, target).of(text))
    assert chosen == f"Helsinki-NLP/opus-mt-{pair}"


def test_a_model_that_cannot_be_had_is_an_error_that_names_the_alternatives():
    stderr = ncls("translate", stdin=[{"document": "a"}], status=1).stderr
    assert all(name in stderr for name in ("opus-mt-en-zh", "starter", "openai:MODEL"))


def test_starter_translates_each_record_by_its_own_script():
    records = [read(EN2ZH)[0], read(ZH2EN)[0], read(EN2ZH)[1]]
    flags = ("-m", "starter", "--field", "summary", "--precision", "fp32")
    decoded = ncls("decode", "--task", "mt", *flags, stdin=records).outputs
    assert ncls("translate", *flags, stdin=records).outputs == decoded


def test_a_summarizer_is_no_translator(digits_model):
    assert "not trained to translate" in translate(digits_model, ["a b"], status=2).stderr


def cached(service, *flags, model="openai:m"):
    return ["translate", "-m", model, "--base-url", service.url, "--cache", "cache.db", *flags]


def lines(numbers):
    return [{"document": f"line {number}"} for number in numbers]


def test_the_cache_is_keyed_by_model_languages_and_settings(service):
    setups = [
        cached(service),
        cached(service, model="openai:other"),
        cached(service, "--target-lang", "de"),
        cached(service, "--source-lang", "fr", "--target-lang", "de"),
        cached(service, "--prompt", "Be brief."),
        cached(service, "--base-url", f"{service.url}/v2"),
    ]
    for arguments in [*setups, *setups, cached(service, "--jobs", 2, "--target-lang", "zh")]:
        assert ncls(*arguments, stdin=lines([1, 1])).outputs == ["LINE 1"] * 2
    assert len(service.calls) == len(setups)


def test_a_local_model_is_cached_by_its_weights_and_search(monkeypatch):
    asked, totals, generate = [], [], EngineGenerator.generate
    monkeypatch.setattr(
        EngineGenerator, "generate", lambda *a: asked.append(len(a[1])) or generate(*a)
    )
    pairs = [{"document": "a b", "target": "甲 乙"}]
    for seed, flags in ((1, []), (1, []), (1, ["--beam", 2]), (2, [])):
        options = ("--preset", "tiny", "--steps", 1, "--seed", seed, "--overwrite")
        ncls("train", "--mode", "mt", *options, stdin=pairs)
        translate("model", ["a b"], "--cache", "cache.db", *flags)
        totals.append(sum(asked))
    assert totals == [1, 1, 2, 3]


def test_a_killed_job_repeats_no_finished_translation(service):
    service.script.extend([*[Reply()] * 7, Reply(hang=True)])
    arguments = cached(service, "--jobs", "1", str(write(Path("in.jsonl"), lines(range(20)))))
    with subprocess.Popen([*NCLS, *arguments], stdout=subprocess.DEVNULL) as job:
        assert service.hanging.wait(60)
        job.kill()
    service.calls.clear()
    assert ncls(*arguments).outputs == [f"LINE {number}" for number in range(20)]
    assert service.texts == [f"line {number}" for number in range(7, 20)]


def test_processes_share_a_cache(service):
    shares = [range(start, start + 60) for start in (0, 40, 80)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    jobs = [subprocess.Popen([*NCLS, *cached(service)], **pipes) for _ in shares]
    for job, share in zip(jobs, shares, strict=True):
        job.stdin.write(jsonl(lines(share)))
        job.stdin.flush()
    for job, share in zip(jobs, shares, strict=True):
        expected = [{**line, "output": line["document"].upper()} for line in lines(share)]
        assert job.communicate(timeout=60)[0] == jsonl(expected) and job.returncode == 0
    service.calls.clear()
    assert len(ncls(*cached(service), stdin=lines(range(140))).records) == 140
    assert service.calls == []


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "newer"), ("PRAGMA application_id = 0", "another program")],
)
def test_a_database_that_is_not_our_cache_is_left_alone(statement, message):
    translate(UPPER, ["a"], "--cache", "cache.db")
    with closing(sqlite3.connect("cache.db")) as database:
        database.execute(statement)
    before = Path("cache.db").read_bytes()
    assert message in translate(UPPER, ["b"], "--cache", "cache.db", status=1).stderr
    assert Path("cache.db").read_bytes() == before


def test_a_file_that_is_no_database_is_left_alone():
    path = write(Path("records.jsonl"), lines(range(50)))
    assert "not a database" in translate(UPPER, ["a"], "--cache", path, status=1).stderr
    assert read(path) == lines(range(50))


def test_a_program_is_started_once_for_a_batch_of_short_records():
    records = [{"document": f"line {number}"} for number in range(1000)]
    ncls("translate", "-m", "cmd:sh -c 'echo >> starts; cat'", stdin=records)
    assert Path("starts").read_text() == "\n"
