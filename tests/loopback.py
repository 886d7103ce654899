"""A translation service on loopback, which speaks both protocols and misbehaves to order."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    status: int = 200
    body: object = None  # bytes are sent as they are, and None is the right answer
    headers: dict = field(default_factory=dict)
    missing_bytes: int = 0
    hang: bool = False
    trickle: bool = False  # send a space now and then, for ever


@dataclass
class Call:
    path: str
    headers: object
    body: dict
    time: float

    @property
    def texts(self):
        return self.body["q"] if "q" in self.body else [self.body["messages"][-1]["content"]]


def google_reply(*texts):
    return {"data": {"translations": [{"translatedText": text} for text in texts]}}


def openai_reply(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Service(ThreadingHTTPServer):
    """It translates into upper case. `script` holds the replies that come before right ones."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.calls = deque(), []
        self.lock, self.hanging, self.released = (
            threading.Lock(),
            threading.Event(),
            threading.Event(),
        )
        self.meeting = None  # a barrier at which requests wait for one another
        self.active = self.most_active = 0
        self.answer = str.upper

    @property
    def texts(self):
        return [text for call in self.calls for text in call.texts]

    def handle_error(self, request, client_address):
        """A client that has timed out, or been killed, leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, self.headers, body, time.time())
        with server.lock:
            server.calls.append(call)
            reply = server.script.popleft() if server.script else Reply()
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        if server.meeting:
            server.meeting.wait(30)
        if reply.hang:
            server.hanging.set()
            server.released.wait()
        with server.lock:
            server.active -= 1
        right = (google_reply if "q" in body else openai_reply)(*map(server.answer, call.texts))
        content = right if reply.body is None else reply.body
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(reply.status)
        if reply.trickle:
            self.end_headers()
            while not server.released.wait(0.02):
                self.wfile.write(b" ")
        for name, value in {"content-length": len(data), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[: len(data) - reply.missing_bytes])

    def log_message(self, *arguments):
        pass
