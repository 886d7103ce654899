"""The server answers as the commands do, and no request harms another."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from conftest import EN2ZH, ROOT, ZH2EN, ncls, read, shell
from fastapi import HTTPException
from fastapi.datastructures import Headers
from loopback import Reply
from serving import serving, wait_until

from ncls_cli.serving.access import AccessRules

RECORDS = [*read(EN2ZH)[:4], {"document": ""}, *read(ZH2EN)[:3]]
ARTICLE = {"document": "The zebra ferry is back."}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--translator", "starter", "--max-body", 1, "--merge"
    with serving(tmp_path_factory.mktemp("serve"), *flags) as running:
        yield running


@pytest.fixture
def slow(service, tmp_path):
    """A server whose model is a service that hangs or fails to order."""
    flags = "-m", "openai:m", "--base-url", service.url, "--max-requests", 2, "--retries", 1
    with serving(tmp_path, *flags, "--jobs", 1, NCLS_SERVER_KEY="sesame") as running:
        running.client.headers["authorization"] = "Bearer sesame"
        yield running


def test_concurrent_clients_get_what_summarize_gives(server):
    flags = "--translator", "starter", "-n", 1
    expected = ncls("summarize", *flags, stdin=RECORDS).records
    with ThreadPoolExecutor(len(RECORDS)) as clients:
        found = clients.map(lambda r: server.records("summarize", [r], sentences=1)[0], RECORDS)
    assert list(found) == [record | {"duplicates": []} for record in expected]
    (merged,) = server.records("summarize", [RECORDS[0] | {"id": name} for name in "ab"])
    assert merged["duplicates"] == ["b"]


def test_translate_and_check_are_the_commands(server):
    records = [{"document": "It costs 30 dollars.", "output": "要价40美元。"}]
    flags = "-m", "starter", "--target-lang", "zh-TW"
    for given in (records, [ARTICLE]):
        expected = ncls("translate", *flags, stdin=given).records
        assert server.records("translate", given, target_lang="zh-TW") == expected
    checked = server.records("check", records, translation=True)
    assert checked == ncls("check", "--translation", stdin=records).records
    assert checked[0]["warnings"][0]["kind"] == "number"


def test_a_bad_record_costs_only_itself(server):
    german = {"document": "Die Fähre fährt wieder.", "source_lang": "de"}
    lacking, wrong, refused, done = server.records(
        "summarize", [{"id": 1}, {"document": 5}, german, ARTICLE]
    )
    assert lacking["id"] == 1 and 'no "document" field' in lacking["error"]
    assert "must be a string" in wrong["error"] and "starter" in refused["error"]
    assert done["output"] and "error" not in done
    assert server.records("summarize", []) == []


def test_other_fields_come_back_exactly(server):
    fields = rb'"n": 0.12345678901234567890123, "half": "\ud83d"'
    body = b'\xef\xbb\xbf{"records": [{"document": "", "output": "", %b}]}\r\n' % fields
    assert fields in server.client.post("/v1/check", content=body).content


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"records": [', 400, "not valid JSON"),
        (b'{"records": []} {}', 400, "one JSON object"),
        (b"[]", 400, "one JSON object"),
        (b"\xff{}", 400, "not UTF-8"),
        (b"[" * 100_000, 400, "too deeply"),
        ({"records": ["text"]}, 400, "list of objects"),
        ({"records": [], "model": "other"}, 400, 'unknown setting "model"'),
        ({"records": [], "\ud83d": 1}, 400, ""),
        ({"records": [], "sentences": "2"}, 400, "whole number"),
        ({"records": [], "sentences": 0}, 400, "sentences must be"),
        ({"records": [], "target_lang": "../x"}, 400, "must be a language"),
        ({"records": [{}] * 10_001}, 413, "10,000 records"),
        (b" " * (2**20 + 1), 413, "over 1 MiB"),
        (iter([b" " * 2**19] * 3), 413, "over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(server, body, status, cause):
    content = json.dumps(body) if isinstance(body, dict) else body
    reply = server.client.post("/v1/summarize", content=content)
    assert reply.status_code == status and cause in reply.json()["error"]
    assert server.client.get("/health").json()["status"] == "ok"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, headers, status):
    reply = server.client.post("/v1/check", json={"records": []}, headers=headers)
    assert reply.status_code == status


def test_a_public_server_needs_a_key_and_knows_its_names(monkeypatch):
    monkeypatch.delenv("NCLS_SERVER_KEY", raising=False)
    assert "NCLS_SERVER_KEY" in ncls("serve", "--host", "0.0.0.0", status=2).stderr
    rules = AccessRules("key", {"ncls.example"}, is_public=True)
    for host in ("192.0.2.1:8000", "NCLS.example"):
        rules.check("GET", Headers({"host": host, "origin": "https://ncls.example"}))
    with pytest.raises(HTTPException, match="--allow-host"):
        rules.check("GET", Headers({"host": "other.example"}))


def test_a_port_in_use_is_named(server):
    assert "already in use" in ncls("serve", "--port", server.client.base_url.port, status=1).stderr


def test_the_routes_are_described(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/v1/summarize", "/v1/translate", "/v1/check", "/health"}
    for path in set(paths) - {"/health"}:
        example = paths[path]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert "error" not in server.client.post(path, json=example).json()["records"][0]


def test_the_form_gives_the_digest_and_names_a_bad_upload(server):
    article = ROOT / "examples" / "articles" / "floods.md"
    (expected,) = ncls("summarize", "--translator", "starter", "-n", 1, article).records
    uploads = {"../<b>.md": article.read_bytes(), "a.pdf": b"%PDF-1.4 no", "b.txt.gz": b"x"}
    files = [("files", each) for each in uploads.items()]
    page = server.client.post(
        "/", data={"text": "<i>渡轮</i>恢复了。", "sentences": 1}, files=files
    )
    assert page.text.count("<article") == 2 and expected["evidence"][0][-20:] in page.text
    assert "&lt;b&gt;.md" in page.text and "<i>" not in page.text and "upload." not in page.text
    assert "a.pdf" in page.text and "damaged" in page.text and "its extension" in page.text

    again = server.client.post("/", data={"text": "</textarea>kept", "sentences": "many"})
    assert again.status_code == 400 and "&lt;/textarea&gt;kept</textarea>" in again.text
    broken = {"content-type": "multipart/form-data; boundary=x"}
    assert server.client.post("/", content=b"zebra", headers=broken).status_code == 400
    assert "a.pdf" not in server.log.read_text()


def start_request(server, records):
    """On a socket that the test can close."""
    body = json.dumps({"records": records}).encode()
    head = f"POST /v1/summarize HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    client = socket.create_connection(("127.0.0.1", server.client.base_url.port))
    client.sendall(f"{head}Authorization: Bearer sesame\r\n\r\n".encode() + body)
    return client


def test_a_busy_server_refuses_forgets_who_left_and_finishes_before_it_stops(slow, service):
    def probe():
        return slow.client.post("/v1/check", content=b"{").status_code

    def is_listening():
        try:
            return httpx.get(f"{slow.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    for wrong in ("", "Bearer wrong", "Basic sesame"):
        assert slow.client.post("/", headers={"authorization": wrong}).status_code == 401
    service.script.extend([Reply(500, {"error": {"message": "no zebra"}}), Reply(hang=True)])
    with ThreadPoolExecutor() as clients:
        running = clients.submit(slow.records, "summarize", [ARTICLE])
        assert service.hanging.wait(60)
        with start_request(slow, [{"document": "Nobody waits for this."}]):
            wait_until(lambda: probe() == 429)
            assert is_listening()
        wait_until(lambda: probe() == 400)
        slow.process.terminate()
        wait_until(lambda: not is_listening())
        service.released.set()
        assert "ZEBRA" in running.result()[0]["output"]
    assert slow.process.wait(60) == 0 and not any("Nobody" in text for text in service.texts)
    log = slow.log.read_text()
    assert "tried again" in log and "zebra" not in log.lower() and "sesame" not in log


def test_the_manuals_request_works(server):
    page = (ROOT / "docs" / "serving.md").read_text("utf-8")
    (request,) = (block for block in page.split("```") if block.startswith("sh\ncurl"))
    reply = shell(request[3:].replace("http://127.0.0.1:8000", f"--noproxy '*' {server.url}"))
    assert json.loads(reply)["records"][0]["output"]
