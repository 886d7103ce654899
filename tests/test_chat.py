"""LLMs: a local checkpoint against transformers' own output, and replies as servers send them."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
import transformers
from conftest import EN2ZH, KEY, NCLS, ncls, read
from loopback import Reply, openai_reply

from ncls_cli.backends.instructions import answer_in, messages_for
from ncls_cli.backends.routing import ANY_TASK, find_route
from ncls_cli.backends.settings import Job
from ncls_cli.text.direction import Direction

TWO = [{"document": "The ferry is back."}, {"document": "Fares stay."}]


def assert_writes_as_transformers(name, texts, length):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    expected = []
    for text in texts:
        route = find_route(ANY_TASK, Job(direction=Direction().of(text)))
        inputs = tokenizer.apply_chat_template(
            messages_for(text, route), add_generation_prompt=True, return_tensors="pt"
        )
        with torch.no_grad():
            output = network.generate(**inputs, do_sample=False, max_new_tokens=length)
        reply = tokenizer.decode(output[0, inputs["input_ids"].size(1) :], skip_special_tokens=True)
        expected.append(answer_in(reply, text, route))
    assert len(set(expected)) > 1
    for size in (1, len(texts)):
        flags = (
            "--batch-size",
            size,
            "--max-length",
            length,
            "--precision",
            "fp32",
            "--device",
            "cpu",
        )
        result = ncls("decode", "-m", name, *flags, stdin=[{"document": text} for text in texts])
        assert result.outputs == expected and "completion tokens" in result.stderr


def test_a_local_chat_model_writes_as_transformers_at_any_batch_size(checkpoint):
    texts = [record["document"][: 40 * n] for n, record in enumerate(read(EN2ZH)[:4], 1)]
    assert_writes_as_transformers(str(checkpoint("llama")), texts, 8)


@pytest.mark.skipif(not os.environ.get("NCLS_TEST_DOWNLOADS"), reason="make test-pretrained")
def test_smollm_writes_as_transformers_at_any_batch_size():
    texts = [record["document"][: 150 * n] for n, record in enumerate(read(EN2ZH)[:3], 1)]
    assert_writes_as_transformers("HuggingFaceTB/SmolLM2-135M-Instruct", texts, 24)


@pytest.mark.parametrize(
    "line",
    [
        "translate -m",
        "summarize -m",
        "summarize --translator",
        "rtt-filter --backward cmd:cat --keep-all --forward",
    ],
)
def test_a_local_chat_model_goes_wherever_a_model_does(checkpoint, line):
    record = {"document": "We train a model.", "summary": "A model"}
    result = ncls(*line.split(), checkpoint("llama"), stdin=[record])
    assert len(result.records) == 1 and "prompt tokens" in result.stderr


def ask(service, command, *flags, records=TWO[:1], status=0):
    """The mock does not translate, so each of its replies would be asked for again."""
    flags = "-m", "openai:m", "--base-url", service.url, "--jobs", 1, "--unconstrained", *flags
    return ncls(command, *flags, stdin=records, status=status)


def test_decode_sends_a_document_whole_and_pays_for_it_once(service):
    usage = {"usage": {"prompt_tokens": 70, "completion_tokens": 9}}
    service.script.extend([Reply(body=openai_reply("一。\n二。") | usage), Reply(401)])
    records = [{"document": "One. Two.\n\nThree."}, TWO[0]]
    first = ask(service, "decode", "--cache", "c.db", records=records, status=1)
    assert first.outputs == ["一。\n二。"] and "70 prompt tokens and 9 completion" in first.stderr
    assert service.texts[0] == "<document>\nOne. Two.\n\nThree.\n</document>"
    assert ask(service, "decode", "--cache", "c.db", records=records).outputs[0] == "一。\n二。"
    assert len(service.calls) == 3


def test_all_that_can_change_a_reply_is_in_the_caches_key(service):
    Path("terms.csv").write_text("en,zh\nferry,渡船\n")
    lines = [
        "translate",
        "decode",
        "decode --task ms",
        "decode --prompt Shorter",
        "summarize -n 2",
        "summarize -n 1",
    ]
    lines += [
        f"{c} {f}"
        for c in ("decode", "translate")
        for f in ("--request seed=1", "--glossary terms.csv")
    ]
    for line in lines * 2:
        ask(service, *line.split(), "--cache", "c.db")
    assert len(service.calls) == len(lines)


def test_a_request_can_be_shaped_for_any_server(service):
    ask(
        service,
        "translate",
        "--request",
        'options={"a": [1]}',
        "--request",
        "temperature=0",
        "--prompt",
        "",
    )
    messages = [{"role": "user", "content": TWO[0]["document"]}]
    assert service.calls[0].body == {
        "model": "m",
        "messages": messages,
        "options": {"a": [1]},
        "temperature": 0,
    }
    assert "KEY=JSON" in ask(service, "translate", "--request", "effort=none", status=2).stderr


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=openai_reply("渡轮", "insufficient_system_resource")),
        Reply(body=openai_reply("渡轮", "aborted")),
        Reply(body=openai_reply("<think>The user wants")),
        Reply(body=openai_reply("I'm sorry, but I can't assist with that.")),
        Reply(400, {"error": {"message": "Content Exists Risk"}}),
        Reply(400, {"error": {"code": "data_inspection_failed", "message": "no"}}),
        Reply(400, {"error": {"code": 400, "type": "exceed_context_size_error"}}),
        Reply(400, {"object": "error", "message": "This model's maximum context length is 8"}),
    ],
)
@pytest.mark.parametrize("command", ["translate", "decode"])
def test_one_record_fails_alone_and_is_not_cached(service, command, reply):
    service.script.append(reply)
    flags = "--cache", "c.db", "--skip-invalid"
    assert len(ask(service, command, *flags, records=TWO).records) == 1
    assert len(ask(service, command, *flags, records=TWO).records) == 2 == len(service.calls) - 1


@pytest.mark.parametrize(
    ("source", "reply", "output"),
    [
        ("It is back.", "Here is the translation: 回来了。", "回来了。"),
        ("It is back.", "Sure! Here's the Chinese translation:\n\n回来了。", "回来了。"),
        ("回来了。", "以下是英文翻译：It is back.", "It is back."),
        ("Summary: it is back.", "摘要：回来了。", "摘要：回来了。"),
        ("It is back.", f"\x1b]0;title\a回来\x1b[31m了 {KEY}", "回来了 [key]"),
    ],
)
def test_a_reply_is_cleaned(service, source, reply, output):
    service.script.append(Reply(body=openai_reply(reply)))
    result = ask(service, "translate", "--cache", "c.db", records=[{"document": source}])
    assert result.outputs == [output] and KEY.encode() not in Path("c.db").read_bytes()


def test_qwens_limit_by_the_minute_is_waited_out(service):
    error = {
        "code": "insufficient_quota",
        "message": "See https://example.com/error-code#token-limit",
    }
    service.script.append(Reply(429, {"error": error}))
    assert ask(service, "translate").outputs == ["THE FERRY IS BACK."]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(trickle=True), "timed out"),
        (Reply(429, {}, {"retry-after": "Fri, 01 Jan 99999 00:00:00 GMT"}), "answered 429"),
        (Reply(body=b"[" * 100_000), "not valid JSON"),
        (Reply(500, b"[" * 100_000), "answered 500"),
        (Reply(401, {"error": {"message": f"\x1b[2Jbad {KEY}"}}), "bad [key]"),
    ],
)
def test_a_wild_reply_is_one_line(service, reply, cause):
    service.script.append(reply)
    stderr = ask(service, "translate", "--timeout", 0.5, "--retries", 0, status=1).stderr
    line, *rest = stderr.splitlines()
    assert cause in line and "\x1b" not in stderr
    assert all(each.startswith("Error: records that failed: 1") for each in rest)


def test_a_program_that_never_stops_writing_is_stopped():
    assert "far more" in ncls("translate", "-m", "cmd:yes", stdin=TWO, status=1).stderr


@pytest.mark.parametrize("flags", [["--timeout", "1"], []], ids=["timeout", "sigterm"])
def test_a_programs_children_end_with_it(flags):
    program = "cmd:sh -c 'sleep 600 & echo $! > new; mv new child; wait'"
    process = subprocess.Popen([*NCLS, "translate", "-m", program, *flags, EN2ZH])
    while not Path("child").exists():
        assert process.poll() is None
        time.sleep(0.02)
    if not flags:
        process.send_signal(signal.SIGTERM)
    assert process.wait(60) == (1 if flags else 143)
    stat, deadline = Path(f"/proc/{Path('child').read_text().strip()}/stat"), time.time() + 30
    while stat.exists() and ") Z" not in stat.read_text():
        assert time.time() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("line", ["-m cmd:cat --device cpu", "-m starter --jobs 2"])
def test_a_flag_that_does_nothing_warns(line):
    assert f"{line.split()[2]} is ignored" in ncls("translate", *line.split(), stdin=TWO).stderr


def test_a_summary_loses_the_tags_that_marked_its_document(service):
    service.script.append(Reply(body=openai_reply("<document>\n渡轮复航。\n</document>")))
    flags = ("-m", "openai:m", "--base-url", service.url)
    assert ncls("decode", *flags, stdin=[{"document": "It is back."}]).outputs == ["渡轮复航。"]
