"""Models of the hub, against a stand-in for it on loopback."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ncls
from huggingface_hub import constants

from ncls_cli.model.pretrained import downloads

OLD, NEW = "a" * 40, "b" * 40
FERRY = [{"document": "The ferry is back."}]


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        repository, _, rest = self.path.partition("/resolve/")
        revision, _, name = rest.partition("/")
        commit = self.server.commits.get(revision)
        path, content = self.server.folder / name, b""
        if repository != "/owner/name":
            fault = "EntryNotFound" if "/tree/" in self.path else "RepoNotFound"
        elif commit is None:
            fault = "RevisionNotFound"
        else:
            fault = None if path.is_file() else "EntryNotFound"
        if self.path.startswith("/api/models/owner/name/tree/"):
            fault, content = None, b"[]"
        elif not fault:
            content = path.read_bytes()
        self.send_response(404 if fault else 200)
        self.send_header("x-error-code", fault or "")
        self.send_header("x-repo-commit", commit or "")
        self.send_header("etag", hashlib.sha1(content).hexdigest())
        self.send_header("content-length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(checkpoint, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.folder, server.requests = checkpoint("marian"), []
        server.commits = {"main": NEW, "v1": OLD, OLD: OLD, NEW: NEW}
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def summarize(name, status=0):
    return ncls("summarize", "--translator", name, stdin=FERRY, status=status)


@pytest.mark.parametrize(("revision", "commit"), [("", NEW), ("@v1", OLD), (f"@{OLD}", OLD)])
def test_a_record_names_the_commit_that_ran_and_a_second_run_asks_nothing(
    hub, monkeypatch, revision, commit
):
    monkeypatch.setattr(downloads, "_REPORTED_BYTES", 1000)
    first = summarize(f"owner/name{revision}")
    assert first.records[0]["models"] == ["salience", f"owner/name@{commit}"]
    assert "downloading model.safetensors of owner/name" in first.stderr
    hub.requests.clear()
    assert summarize(f"owner/name{revision}").records == first.records and not hub.requests


@pytest.mark.parametrize("family", ["marian", "t5", "llama"])
def test_a_cache_that_another_tool_filled_needs_no_network(hub, checkpoint, tmp_path, family):
    repository = tmp_path / "hub" / "models--owner--name"
    shutil.copytree(checkpoint(family), repository / "snapshots" / OLD)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(OLD)
    ncls("decode", "-m", "owner/name", "--max-length", 2, "--cache", "c.db", stdin=FERRY)
    assert not hub.requests


def test_what_the_hub_lacks_is_not_blamed_on_the_network(hub):
    assert "no such revision" in summarize("owner/name@v2", status=1).stderr
    assert "no such model" in summarize("owner/other", status=1).stderr
    for command in ("translate", "summarize"):
        flags = "--source-lang", "en", "--target-lang", "sw"
        failed = ncls(command, *flags, stdin=FERRY, status=1)
        assert "OPUS-MT has no model from English to Swahili" in failed.stderr
        assert "download" not in failed.stderr
