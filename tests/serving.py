"""A real `ncls serve`, on a free port of loopback."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from conftest import NCLS


@dataclass
class Server:
    process: subprocess.Popen
    client: httpx.Client
    log: Path

    @property
    def url(self):
        return str(self.client.base_url)

    def records(self, route, records, **options):
        reply = self.client.post(f"/v1/{route}", json={"records": records, **options})
        assert reply.status_code == 200, reply.text
        return reply.json()["records"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def serving(folder, *flags, **environment):
    log = folder / "serve.log"
    command = [*NCLS, "serve", "--port", "0", *map(str, flags)]
    with log.open("wb") as stream:
        process = subprocess.Popen(command, stderr=stream, env=os.environ | environment)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"listening on (http://\S+)\n", log.read_text())

    try:
        with httpx.Client(base_url=wait_until(address)[1], timeout=120, trust_env=False) as client:
            yield Server(process, client, log)
    finally:
        process.kill()
        process.wait()
