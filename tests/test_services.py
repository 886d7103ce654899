"""The service clients, over real HTTP."""

import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from conftest import KEY, ncls
from loopback import Reply, google_reply, openai_reply

both = pytest.mark.parametrize("model", ["google", "openai:some-model"])


def translate(service, model, texts, *flags, status=0):
    records = [{"document": text} for text in texts]
    arguments = ("translate", "-m", model, "--base-url", service.url, *flags)
    return ncls(*arguments, stdin=records, status=status)


def numbered(count):
    return [f"line {number}" for number in range(count)]


def test_google_is_asked_as_its_reference_says(service):
    assert translate(service, "google", ["a <b> & c. Two."]).outputs == ["A <B> & C.\nTWO."]
    (call,) = service.calls
    assert call.path == "/language/translate/v2"
    assert call.headers["x-goog-api-key"] == KEY
    texts = ["a <b> & c.", "Two."]
    assert call.body == {"q": texts, "source": "en", "target": "zh-CN", "format": "text"}


@pytest.mark.parametrize(
    ("text", "flags", "source", "target"),
    [
        ("今天下雨", "", "zh-CN", "en"),
        ("rain", "--target-lang zh-Hant", "en", "zh-TW"),
        ("Regen", "--source-lang de --target-lang fr", "de", "fr"),
        ("Regen", "--target-lang en", None, "en"),
    ],
)
def test_the_direction_comes_from_flags_or_else_the_script(service, text, flags, source, target):
    translate(service, "google", [text], *flags.split())
    assert (service.calls[0].body.get("source"), service.calls[0].body["target"]) == (
        source,
        target,
    )


def test_openai_is_asked_as_its_reference_says(service):
    prompt = 'Put {source} into {target}, not {"json": 1}.'
    result = translate(service, "openai:org/name:7b", ["今天 ok"], "--prompt", prompt)
    assert result.outputs == ["今天 OK"]
    (call,) = service.calls
    assert call.path == "/chat/completions"
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert call.body == {
        "model": "org/name:7b",
        "messages": [
            {"role": "system", "content": 'Put Simplified Chinese into English, not {"json": 1}.'},
            {"role": "user", "content": "今天 ok"},
        ],
    }


def test_only_a_local_endpoint_may_go_without_a_key(service, monkeypatch):
    monkeypatch.delenv("NCLS_API_KEY")
    monkeypatch.delenv("GOOGLE_API_KEY")
    assert "$GOOGLE_API_KEY" in translate(service, "google", ["a"], status=1).stderr
    assert translate(service, "openai:m", ["a"]).outputs == ["A"]
    assert "authorization" not in service.calls[0].headers


def test_google_batches_keep_to_its_limits(service):
    texts = [*numbered(300), *(f"{'long ' * 400}{n}" for n in range(7)), "x" * 6000]
    assert translate(service, "google", [texts]).outputs == [[text.upper() for text in texts]]
    assert max(len(call.texts) for call in service.calls) == 128
    assert all(len(c.texts) == 1 or sum(map(len, c.texts)) <= 5000 for c in service.calls)
    assert "ncls segment" in translate(service, "google", ["雨" * 40_000], status=1).stderr


def test_jobs_run_together_and_no_more(service):
    service.meeting = threading.Barrier(3)
    result = translate(service, "openai:m", numbered(12), "--jobs", 3)
    assert result.outputs == [text.upper() for text in numbered(12)]
    assert service.most_active == 3


@both
@pytest.mark.parametrize(
    "fault",
    [
        Reply(429),
        Reply(503, b"<html>busy</html>"),
        Reply(200, b'{"data": {"transl'),
        Reply(200, b""),
        Reply(missing_bytes=5),
        Reply(hang=True),
    ],
)
def test_a_passing_fault_is_retried_as_often_as_asked(service, model, fault):
    flags = ("--timeout", 0.5 if fault.hang else 60)
    service.script.append(fault)
    assert translate(service, model, ["a"], *flags).outputs == ["A"]
    service.script.extend([fault] * 2)
    failed = translate(service, model, ["a"], "--retries", 1, *flags, status=1)
    assert "tries: 2" in failed.stderr and not failed.stdout and not service.script


@pytest.mark.parametrize("as_date", [False, True])
def test_no_request_comes_before_retry_after(service, as_date):
    when = int(time.time()) + 2
    value = formatdate(when, usegmt=True) if as_date else "1"
    service.script.append(Reply(429, headers={"Retry-After": value}))
    translate(service, "google", ["a"])
    first, second = service.calls
    assert second.time >= (when if as_date else first.time + 1) - 0.01


@pytest.mark.parametrize(
    ("model", "fault", "retried"),
    [
        ("google", Reply(403, {"error": {"message": "User Rate Limit Exceeded"}}), True),
        ("google", Reply(403, {"error": {"message": "Daily Limit Exceeded"}}), False),
        ("google", Reply(400, {"error": {"message": "Invalid Value"}}), False),
        ("google", Reply(302, b"", {"Location": "/elsewhere"}), False),
        ("openai:m", Reply(429, {"error": {"message": "", "code": "insufficient_quota"}}), False),
        ("openai:m", Reply(429, headers={"Retry-After": "90000"}), False),
    ],
)
def test_a_lasting_fault_is_not_retried(service, model, fault, retried):
    service.script.append(fault)
    result = translate(service, model, ["a"], status=0 if retried else 1)
    assert len(service.calls) == 1 + retried
    assert str(fault.status) in result.stderr


@pytest.mark.parametrize("model", ["google", "openai:m"])
def test_a_rejection_in_unknown_words_costs_one_record_or_else_stops_the_run(service, model):
    class Picky:
        def popleft(self):
            is_refused = any("no" in text for text in service.calls[-1].texts)
            return Reply(400, {"error": {"message": "High risk"}}) if is_refused else Reply()

    service.script = Picky()
    result = translate(service, model, ["no", "a", "b"], "--jobs", 1, status=1)
    assert result.outputs == ["A", "B"] and "line 1" in result.stderr
    for count in (2, 100):
        service.calls.clear()
        texts = [f"no {letter * size}" for letter in "ab" for size in range(1, count)]
        stopped = translate(service, model, texts, "--jobs", 1, "--skip-invalid", status=1)
        assert "High risk" in stopped.stderr and len(service.calls) <= 16


def test_googles_400_for_a_key_stops_the_run_at_once(service):
    service.script.append(Reply(400, {"error": {"message": "API key not valid."}}))
    assert not translate(service, "google", ["a", "b"], status=1).stdout
    assert len(service.calls) == 1


def test_a_wrong_address_is_shown(service):
    service.script.append(Reply(404, {"detail": "Not Found"}))
    assert (
        "/chat/completions; is --base-url" in translate(service, "openai:m", ["a"], status=1).stderr
    )


@pytest.mark.parametrize(
    ("model", "body", "message"),
    [
        ("google", google_reply(), "0 translations for 1"),
        ("google", google_reply("A", "B"), "2 translations for 1"),
        ("google", google_reply(" "), "empty"),
        ("google", google_reply(None), "no translations"),
        ("google", [], "no translations"),
        ("openai:m", openai_reply(""), "empty"),
        ("openai:m", openai_reply(None), "empty"),
        ("openai:m", openai_reply("Half a sen", "length"), "cut off"),
        ("openai:m", openai_reply("Half a sen", "abort"), "cut off"),
        ("openai:m", openai_reply("", "content_filter"), "cut off"),
        ("openai:m", openai_reply(None, refusal="No."), "refused"),
        ("openai:m", openai_reply("Here it is:\nA"), 'several lines, starting "Here it is:"'),
        ("openai:m", {"choices": []}, "no message"),
    ],
)
def test_an_unusable_reply_is_an_error_and_is_not_cached(service, model, body, message):
    service.script.append(Reply(body=body))
    flags = ("--cache", "cache.db", "--jobs", 1)
    failed = translate(service, model, [["a"]], *flags, status=1)
    assert message in failed.stderr and not failed.stdout
    assert translate(service, model, [["a"]], *flags).outputs == [["A"]]


def test_a_batch_with_an_unusable_reply_is_asked_for_in_halves(service):
    service.script.append(Reply(body=google_reply("X")))
    assert translate(service, "google", [["a", "b"]], "--jobs", 1).outputs == [["A", "B"]]
    assert [call.texts for call in service.calls] == [["a", "b"], ["a"], ["b"]]


def test_skip_invalid_leaves_out_only_the_record_with_the_bad_reply(service):
    service.script.extend([Reply(), Reply(body=openai_reply("B", "length"))])
    result = translate(service, "openai:m", ["a", "b", "c"], "--jobs", 1, "--skip-invalid")
    assert result.records == [{"document": "a", "output": "A"}, {"document": "c", "output": "C"}]
    assert "skipped stdin, line 2" in result.stderr and "records skipped: 1" in result.stderr


def test_a_filtered_text_is_named_and_can_be_skipped(service):
    filtered = Reply(400, {"error": {"code": "content_filter", "message": "Filtered."}})
    service.script.extend([filtered, filtered])
    assert 'Filtered., for the text "a"' in translate(service, "openai:m", ["a"], status=1).stderr
    skipping = translate(service, "openai:m", ["a", "b"], "--jobs", 1, "--skip-invalid")
    assert skipping.outputs == ["B"]


@pytest.mark.parametrize(
    ("text", "reply", "output"),
    [
        ("a", "<think>\nHm.\n</think>\n\n甲", "甲"),
        ("a", "Hm.</think>甲", "甲"),
        ("a </think> b", "甲 </think> 乙", "甲 </think> 乙"),
        ("a </think> b", "Hm.</think>甲 </think> 乙", "甲 </think> 乙"),
    ],
)
def test_reasoning_is_no_part_of_a_translation(service, text, reply, output):
    service.script.append(Reply(body=openai_reply(reply)))
    assert translate(service, "openai:m", [text]).outputs == [output]


def test_an_address_keeps_its_query(service):
    translate(service, "openai:m", ["a"], "--base-url", f"{service.url}/d/?api-version=1")
    assert service.calls[0].path == "/d/chat/completions?api-version=1"


def test_each_leg_of_a_trip_gets_only_what_is_meant_for_it(service):
    record, flags = {"summary": "We sort graphs."}, ("--base-url", service.url, "--prompt", "Go.")
    two = ("--forward", "google", "--backward", "openai:m")
    assert "one service" in ncls("rtt-filter", *two, *flags, stdin=[record], status=2).stderr
    assert not service.calls
    ncls("rtt-filter", "--forward", "starter", "--backward", "openai:m", *flags, stdin=[record])
    assert service.calls[0].body["messages"][0]["content"] == "Go."


def test_records_finished_before_a_failure_are_written(service):
    service.script.extend([Reply(), Reply(), Reply(401)])
    result = translate(service, "openai:m", ["a", "b", "c", "d"], "--jobs", 1, status=1)
    assert result.outputs == ["A", "B"]


@both
def test_the_key_is_never_printed_or_stored(service, model):
    quoting = {"error": {"message": f"Incorrect API key provided: {KEY}"}}
    service.script.extend([Reply(), Reply(500, quoting), Reply(401, quoting)])
    translate(service, model, ["a"], "--cache", "cache.db")
    failed = translate(service, model, ["b"], "--cache", "cache.db", status=1)
    assert "Incorrect API key" in failed.stderr and KEY not in failed.stderr
    assert KEY.encode() not in Path("cache.db").read_bytes()
    assert all(KEY not in call.path for call in service.calls)


def test_a_service_comes_only_from_the_command_line(monkeypatch):
    monkeypatch.setenv("NCLS_MODEL", "cmd:touch ran")
    assert "give the service with -m" in ncls("decode", stdin=[{"document": "a"}], status=1).stderr
    assert not Path("ran").exists()
