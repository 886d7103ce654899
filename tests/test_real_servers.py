"""Real Ollama and llama.cpp, with a window smaller than the document: make test-servers.

NCLS_TEST_SERVERS is a folder with a conda environment for each. They cannot share one, because
Ollama would load llama.cpp's build of ggml, and crash.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from conftest import EN2ZH, ncls, read

from ncls_cli.backends.services.openai import OpenAI
from ncls_cli.model.pretrained.downloads import download_network
from ncls_cli.model.pretrained.hub import read_tokenizer
from ncls_cli.text.sentences import split_sentences

SERVERS = Path(os.environ.get("NCLS_TEST_SERVERS", "")).resolve()
MODEL, WINDOW = "HuggingFaceTB/SmolLM2-135M-Instruct", 512
DOCUMENT = "\n".join(record["document"] for record in read(EN2ZH)[:12])

pytestmark = pytest.mark.skipif("NCLS_TEST_SERVERS" not in os.environ, reason="make test-servers")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, environment=None):
    url = f"http://127.0.0.1:{port}/v1"
    process = subprocess.Popen(command, env=environment, start_new_session=True)
    try:
        deadline = time.monotonic() + 120
        while not is_ready(url):
            assert process.poll() is None and time.monotonic() < deadline, "it did not start"
            time.sleep(0.2)
        yield url
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def is_ready(url):
    try:
        return httpx.get(f"{url}/models", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address, and the GGUF file that it has made of the model."""
    home, port, program = tmp_path_factory.mktemp("ollama"), free_port(), "ollama/bin/ollama"
    read_tokenizer(MODEL)
    shutil.copytree(download_network(MODEL), home / "checkpoint")
    (home / "Modelfile").write_text("FROM ./checkpoint\nPARAMETER num_thread 1\n")
    environment = {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([SERVERS / program, "serve"], port, environment) as url:
        subprocess.run([SERVERS / program, "create", "smol"], cwd=home, env=environment, check=True)
        yield url, max(home.glob(".ollama/models/blobs/*"), key=lambda path: path.stat().st_size)


@pytest.fixture(scope="module", params=["ollama", "llama.cpp"])
def url(request, ollama):
    if request.param == "ollama":
        yield ollama[0]
        return
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} -c {WINDOW} -np 1 -t 1 -tb 1 --offline".split()
    with serving([SERVERS / "llama.cpp/bin/llama-server", "-m", ollama[1], *flags], port) as found:
        yield found


@pytest.fixture
def answered(monkeypatch):
    """The texts whose replies were accepted."""
    texts, answer = [], OpenAI.answer

    def noted(self, asked, route):
        replies = answer(self, asked, route)
        texts.extend(asked)
        return replies

    monkeypatch.setattr(OpenAI, "answer", noted)
    return texts


def run(command, url, text, *flags):
    # So small a model rambles, so each reply is stopped after a sentence.
    # A summary may begin with a line that only repeats our tag, so that cannot end it.
    stop = r'[".", "\n"]' if command == "translate" else '["."]'
    fields = "temperature=0", 'reasoning_effort="none"', f"stop={stop}"
    flags += tuple(part for field in fields for part in ("--request", field))
    return ncls(command, "-m", "openai:smol", "--base-url", url, *flags, stdin=[{"document": text}])


@pytest.mark.parametrize("command", ["summarize", "decode", "translate"])
def test_a_text_longer_than_the_window_is_read_whole(url, answered, command):
    count = read_tokenizer(MODEL).tokenize
    assert len(count(DOCUMENT)) > WINDOW
    result = run(command, url, [DOCUMENT] if command == "translate" else DOCUMENT)
    assert re.search(r"\w", str(result.outputs)) and "smaller parts" in result.stderr
    assert max(len(count(text)) for text in answered) < WINDOW
    assert all(any(each in text for text in answered) for each in split_sentences(DOCUMENT))


def test_a_short_text_is_translated_a_sentence_at_a_time(url, answered):
    result = run("translate", url, "The ferry is back. Fares stay the same.")
    assert len(result.outputs[0].split("\n")) == len(answered) == 2
    assert "smaller parts" not in result.stderr and "completion tokens" in result.stderr
