"""Texts longer than a server's window, whether it refuses them or cuts them without a word."""

import re

import pytest
from conftest import ncls
from loopback import Reply, openai_reply

VLLM = "You passed 900 input tokens. However, the model's context length is only 512 tokens"
REFUSALS = {
    "llama.cpp": {"error": {"type": "exceed_context_size_error", "message": "Too long."}},
    "vLLM 0.16": {"error": {"message": VLLM}},
    "older vLLM": {"message": "This model's maximum context length is 512 tokens."},
    "OpenAI": {"error": {"code": "context_length_exceeded", "message": "Too long."}},
}
KEPT = {"Ollama": lambda window: window, "newer Ollama": lambda window: window // 2 + 2}


def document(sentences):
    return " ".join(f"The harbour board met about item{n} on that day." for n in range(sentences))


class Server:
    """Stands in for the script of the loopback service. A token is five characters."""

    def __init__(self, service, kind, window=512):
        self.service, self.kind, self.window = service, kind, window
        self.read_whole = []
        service.script = self

    def popleft(self):
        body = self.service.calls[-1].body
        text = body["messages"][-1]["content"]
        tokens = sum(len(each["content"]) for each in body["messages"]) // 5
        reply = openai_reply(f"第{len(self.service.calls)}次会议。")
        if tokens <= self.window:
            if "max_tokens" not in body:
                self.read_whole += re.findall(r"item(\d+)", text)
        elif self.kind in REFUSALS:
            return Reply(400, REFUSALS[self.kind])
        elif self.kind in KEPT:
            tokens, reply = KEPT[self.kind](self.window), openai_reply("一半。")
        else:
            reply = openai_reply("一半", "length")
        return Reply(body=reply | {"usage": {"prompt_tokens": tokens, "completion_tokens": 5}})


def run(service, command, texts, *flags, status=0):
    """The mock does not translate, so each of its replies would be asked for again."""
    flags = "-m", "openai:m", "--base-url", service.url, "--jobs", 1, "--unconstrained", *flags
    return ncls(command, *flags, stdin=[{"document": text} for text in texts], status=status)


@pytest.mark.parametrize("kind", [*REFUSALS, *KEPT, "out of room for the reply"])
@pytest.mark.parametrize("command", ["summarize", "decode", "translate"])
@pytest.mark.parametrize("sentences", [52, 300])
def test_every_sentence_is_read_once_and_no_cut_prompt_is_answered(
    service, kind, command, sentences
):
    server, text = Server(service, kind), document(sentences)
    result = run(service, command, [[text] if command == "translate" else text])
    assert server.read_whole == list(map(str, range(sentences)))
    assert "一半" not in result.stdout and "smaller parts" in result.stderr


def test_a_request_over_openais_limit_for_a_minute_is_split_and_a_spent_budget_stops(service):
    service.script.append(Reply(429, {"error": {"message": "Request too large for m on tokens"}}))
    service.answer = lambda _text: "会议。"
    assert run(service, "decode", [document(20)]).outputs == ["会议。"] and len(service.calls) == 4
    service.script.append(Reply(429, {"error": {"code": "project_spend_limit_exceeded"}}))
    run(service, "decode", ["a", "b"], status=1)
    assert len(service.calls) == 5


def test_a_window_of_an_odd_size_is_found_too(service):
    server = Server(service, "Ollama", 777)
    run(service, "decode", [document(400)])
    assert server.read_whole == list(map(str, range(400)))


def test_a_whole_prompt_with_a_round_count_is_not_cut_up(service):
    server = Server(service, "Ollama", 4096)
    run(service, "decode", [document(40)])
    size = sum(len(each["content"]) for each in service.calls[0].body["messages"])
    assert len(service.calls) == 1
    result = run(service, "decode", [document(40) + "." * (5 * 512 - size)])
    assert len(service.calls) == 3 and service.calls[2].body["max_tokens"] == 1
    assert result.outputs == ["第2次会议。"] and len(server.read_whole) == 80


def test_a_server_that_refuses_the_second_request_has_cut_nothing(service):
    counted = openai_reply("会议。") | {"usage": {"prompt_tokens": 256, "completion_tokens": 5}}
    refusal = {"error": {"message": "Unsupported parameter: 'max_tokens'"}}
    service.script.extend([Reply(body=counted), Reply(400, refusal)])
    assert run(service, "decode", [document(20)]).outputs == ["会议。"]
    assert service.calls[1].body["max_tokens"] == 1


def test_the_window_is_learned_once(service):
    Server(service, "llama.cpp")
    run(service, "decode", [f"{document(60)} {n}" for n in range(10, 20)])
    assert len(service.calls) == 1 + 10 * 3


def test_decode_takes_a_context(service):
    server = Server(service, "Ollama")
    result = run(service, "decode", [document(100)], "--context", 500)
    assert len(server.read_whole) == 100 and "smaller parts" not in result.stderr
    assert "openai:MODEL" in ncls("decode", "-m", "starter", "--context", 99, status=2).stderr


def test_a_window_that_holds_nothing_is_an_error(service):
    Server(service, "llama.cpp", 10)
    failed = run(service, "decode", [document(100)], status=1)
    assert "larger context window" in failed.stderr and len(service.calls) < 12


def test_a_judge_is_never_shown_a_part(service):
    server = Server(service, "Ollama")
    flags = "--metric", "judge", "--judge", "openai:m", "--base-url", service.url, "--per-record"
    (record,) = ncls("score", *flags, stdin=[{"document": document(99), "output": "会"}]).records
    assert record["judge"] is None and not server.read_whole


def test_reasoning_is_pointed_out_once(service):
    service.script.extend([Reply(body=openai_reply("甲", reasoning_content="Hm."))] * 2)
    assert run(service, "translate", ["a", "b"]).stderr.count("reasoning_effort") == 1
