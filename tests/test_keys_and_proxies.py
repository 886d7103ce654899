"""Who is sent which key, and by which way."""

import socket
import threading

import pytest
from conftest import ncls
from loopback import Reply

from ncls_cli.backends.models import Models
from ncls_cli.backends.services.access import is_loopback, openai_access
from ncls_cli.backends.settings import Connection
from ncls_cli.errors import BadSetting


@pytest.fixture(autouse=True)
def _environment(service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key-1")
    for name in ("NCLS_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def translate(*flags, status=0):
    flags = "-m", "openai:m", "--retries", 0, *flags
    return ncls("translate", *flags, stdin=[{"document": "a"}], status=status)


def keys(service):
    return [call.headers["authorization"] for call in service.calls]


def test_openais_key_is_not_sent_to_a_base_url_and_the_error_says_what_to_do(service, monkeypatch):
    service.script.append(Reply(401))
    assert "key in $NCLS_API_KEY" in translate("--base-url", service.url, status=1).stderr
    monkeypatch.setenv("NCLS_API_KEY", "own-key-2")
    translate("--base-url", service.url)
    assert keys(service) == [None, "Bearer own-key-2"]


def test_openai_base_url_is_followed_and_gets_only_openais_key(service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1/")
    translate("--base-url", f"{service.url}/v1")
    translate("--base-url", f"{service.url}/other")
    monkeypatch.setenv("NCLS_API_KEY", "own-key-2")
    translate()
    assert keys(service) == ["Bearer openai-key-1", None, "Bearer openai-key-1"]
    assert service.calls[-1].path == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, "openai-key-1"),
        ("https://api.openai.com/v1", "openai-key-1"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_only_openais_own_address_counts_as_openai(url, key):
    assert openai_access(Connection(url)).key == key


def test_the_cache_tells_one_openai_base_url_from_another(service, monkeypatch):
    for path in ("a", "b", "a"):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/{path}")
        translate("--cache", "cache.db")
    assert len(service.calls) == 2


def test_two_services_never_share_an_address(service):
    models = Models(connection=Connection(service.url))
    models.open("openai:m")
    with pytest.raises(BadSetting, match="one service"):
        models.open("google")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
def test_a_server_on_this_machine_is_reached_directly(service, monkeypatch, host, scheme):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{service.server_port}")
    translate("--base-url", f"http://{host}:{service.server_port}")
    assert [call.path for call in service.calls] == ["/chat/completions"]  # a proxy gets the URL


def test_which_hosts_are_this_machine():
    assert all(map(is_loopback, ["127.8.0.1", "::1", "0.0.0.0", "a.localhost", "::ffff:127.0.0.1"]))
    assert not any(map(is_loopback, ["localhost.example", "127.0.0.1.example", "10.0.0.1"]))


def test_any_other_server_is_reached_through_the_proxy(service, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url)
    translate("--base-url", "http://llm.invalid")
    assert service.calls[0].path == "http://llm.invalid/chat/completions"


def test_a_socks_proxy_is_used_and_its_faults_are_one_line(monkeypatch):
    greetings = []
    with socket.create_server(("127.0.0.1", 0)) as proxy:

        def answer_nonsense():
            with proxy.accept()[0] as client:
                greetings.append(client.recv(16))
                client.sendall(b"nonsense")

        threading.Thread(target=answer_nonsense, daemon=True).start()
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        monkeypatch.setenv("all_proxy", f"socks5h://{address}")
        failed = translate("--base-url", "http://llm.invalid", status=1)
        assert "could not be reached" in failed.stderr and greetings[0][0] == 5
        monkeypatch.setenv("all_proxy", f"socks://me:secret@{address}")
        failed = translate("--base-url", "http://llm.invalid", status=1)
        assert "socks5://" in failed.stderr and "secret" not in failed.stderr
