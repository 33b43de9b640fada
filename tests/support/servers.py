"""Servers on loopback, each on a free port."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Files(SimpleHTTPRequestHandler):
    """Serves a folder. Like many hosts, it names no charset."""

    extensions_map = {**SimpleHTTPRequestHandler.extensions_map, ".php": "text/html"}  # noqa: RUF012

    def log_message(self, *arguments):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up early on purpose here."""


@contextmanager
def running(handler, tls=None):
    """Yields the base URL, with a last `/`."""
    with _Server(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def serving(folder, tls=None):
    return running(partial(Files, directory=str(folder)), tls)
