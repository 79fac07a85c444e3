import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support import demo, site


@pytest.fixture(scope="package")
def hub(django_db_setup):
    with site.fresh_console(HITL_OUTBOUND_ALLOW="127.0.0.1/32") as console:
        yield console.serve()


@pytest.fixture(scope="package")
def admin(hub):
    return demo.Visitor(hub.url, "root")


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(
            SimpleNamespace(body=body, json=json.loads(body), headers=dict(self.headers), path=self.path)
        )
        self.server.reply(self)

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *details):
        pass


@pytest.fixture
def receiver():
    """A server on loopback. It answers 204 until a test sets its `reply`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen, server.reply, server.done = [], lambda request: request.answer(204), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/in?token=hush"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()
