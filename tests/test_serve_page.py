"""The server's page in a real Chromium, driven through chromedriver: make test-browser."""

import base64
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from conftest import ROOT
from loopback import Reply
from serving import serving, wait_until

pytestmark = pytest.mark.browser

_ALONE = (
    *("--headless", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Browser:
    def __init__(self, client):
        flags = [*_ALONE, "--window-size=1100,1300"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium refuses to start as root without it.
        options = {"args": flags, "prefs": {"download.default_directory": str(Path.cwd())}}
        wanted = {"alwaysMatch": {"goog:chromeOptions": options}}
        self.client, self.session = client, "/session"
        self.session += "/" + self.ask("", capabilities=wanted)["sessionId"]

    def ask(self, command, **body):
        reply = self.client.post(self.session + command, json=body)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def do(self, selector, action, **body):
        (element,) = self.ask("/element", using="css selector", value=selector).values()
        self.ask(f"/element/{element}/{action}", **body)

    def read(self, selector, name="innerText"):
        script = "return document.querySelector(arguments[0])?.[arguments[1]]"
        return self.ask("/execute/sync", script=script, args=[selector, name])

    def take_picture(self, name):
        """It stays in the test's folder, for a person to look at."""
        picture = self.client.get(f"{self.session}/screenshot").json()["value"]
        Path(name).write_bytes(base64.b64decode(picture))


@pytest.fixture
def browser():
    assert shutil.which("chromedriver"), "install chromium and chromium-driver"
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            started = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            url = f"http://127.0.0.1:{next(filter(None, started))[1]}"
            with httpx.Client(base_url=url, timeout=180, trust_env=False) as client:
                opened = Browser(client)
                yield opened
                client.delete(opened.session)
        finally:
            driver.terminate()


def test_a_reader_pastes_chooses_files_and_saves_the_digest(browser, tmp_path):
    Path("broken.pdf").write_bytes(b"%PDF-1.4 no")
    files = [*sorted(ROOT.glob("examples/articles/*")), tmp_path / "broken.pdf"]
    with serving(tmp_path, "--translator", "starter") as server:
        browser.ask("/url", url=server.url)
        browser.do("button", "click")
        assert "paste an article" in wait_until(lambda: browser.read("#problem"))
        browser.do(
            "textarea", "value", text="The <img src=x> ferry is back. It carries 300 people."
        )
        browser.do("[name=files]", "value", text="\n".join(map(str, files)))
        browser.do("[name=sentences]", "value", text="2")
        browser.do("button", "click")
        digest = wait_until(lambda: browser.read("#digest"))
        browser.take_picture("digest.png")
        assert "<img src=x>" in digest and browser.read("img", "src") is None
        assert all(path.name in digest for path in files) and not browser.read("#problem")
        browser.do("#save", "click")
        wait_until(Path("digest.html").exists)
    assert Path("digest.html").read_text("utf-8").count("<article") == 3


def test_it_says_that_it_is_working_and_keeps_the_text_after_an_error(browser, service, tmp_path):
    flags = "--translator", "google", "--base-url", service.url
    with serving(tmp_path, *flags, NCLS_SERVER_KEY="sesame") as server:
        browser.ask("/url", url=server.url)
        browser.do("textarea", "value", text="The ferry is back.")
        browser.do("#key", "value", text="sesa")
        browser.do("button", "click")
        assert "key is missing or wrong" in wait_until(lambda: browser.read("#problem"))
        service.script.append(Reply(hang=True))
        browser.do("#key", "value", text="me")
        browser.do("button", "click")
        wait_until(lambda: re.search("Working.* [1-9]", browser.read("#status")))
        assert browser.read("button", "disabled") and not browser.read("#problem")
        browser.take_picture("working.png")
        service.released.set()
        assert "THE FERRY IS BACK." in wait_until(lambda: browser.read("#digest"))
        assert not browser.read("#status")
    browser.do("button", "click")
    assert "cannot be reached" in wait_until(lambda: browser.read("#problem"))
    assert browser.read("textarea", "value") == "The ferry is back."
