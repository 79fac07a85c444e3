"""The other ends of webhooks."""

import contextlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from uuid import uuid4


def from_github(client, hook, body, event="issues", secret=None, **headers):
    signature = hmac.new((secret or hook.secret).encode(), body.encode(), "sha256").hexdigest()
    headers |= {
        "X-Hub-Signature-256": f"sha256={signature}",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid4()),
    }
    return client.post(hook.path, content=body, headers=headers)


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


@contextlib.contextmanager
def receiving(status=204, tls=None):
    """A server on loopback. It answers with that status until a test sets its `reply`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen, server.reply, server.done = [], lambda request: request.answer(status), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/in?token=hush"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()
