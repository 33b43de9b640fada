"""A loopback server whose every answer is set by the test, bad manners included."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from itertools import chain, repeat

from support import servers


def answer(status, body=b"", **headers):
    """In a header's name, `_` stands for `-`."""

    def send(handler):
        content = body.encode() if isinstance(body, str) else body
        handler.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return send


def page(body="Text", head=""):
    return answer(200, f"<head>{head}</head><body>{body}</body>", Content_Type="text/html")


def redirect(location, status=301):
    return answer(status, "Moved", Location=location)


def in_turn(*answers):
    """The last one repeats."""
    turns = chain(answers, repeat(answers[-1]))
    return lambda handler: next(turns)(handler)


def slow(seconds, then):
    def send(handler):
        time.sleep(seconds)
        then(handler)

    return send


def drop(handler):
    handler.close_connection = True


def endless(start=b"HTTP/1.1 200 OK\r\n\r\n", chunk=b"x" * (1 << 20), pause=0):
    """Sends `start`, and then `chunk` until the client hangs up or the test ends."""

    def send(handler):
        handler.close_connection = True
        handler.wfile.write(start)
        while not handler.script.ended.wait(pause):
            handler.wfile.write(chunk)

    return send


class Script:
    """`answers` maps a path, as sent and without its first `/`, to what the server does."""

    def __init__(self, answers, otherwise):
        self.answers, self.otherwise = answers, otherwise
        self.url = ""
        self.ended = threading.Event()
        self.paths, self.times, self.headers, self.connections = [], [], [], set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        script, path = self.script, self.path[1:]
        script.paths.append(path)
        script.times.append(time.monotonic())
        script.headers.append(self.headers)
        script.connections.add(self.client_address)
        script.answers.get(path, script.otherwise)(self)

    def log_message(self, *arguments):
        pass


@contextmanager
def scripted(answers, otherwise=None, tls=None):
    script = Script(answers, otherwise or answer(404, "Not found"))
    with servers.running(type("Handler", (_Handler,), {"script": script}), tls) as script.url:
        try:
            yield script
        finally:
            script.ended.set()
