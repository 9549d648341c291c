"""A server on loopback that receives an account's webhooks."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import standardwebhooks

from memory.integrations.webhooks import send_due
from tests.support.api import ok


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((body, dict(self.headers)))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def receiving(api, settings, **fields):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.status = [], 204
        url = f"http://127.0.0.1:{server.server_port}/hook"
        server.webhook = ok(api.post("/v2/webhooks", {"url": url, **fields}))
        server.url = f"/v2/webhooks/{server.webhook['webhook_id']}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def heard(receiver):
    send_due()
    verifier = standardwebhooks.Webhook(receiver.webhook["secret"])
    return [verifier.verify(body, headers) for body, headers in receiver.received]


def log_of(api, receiver):
    return [
        (d["state"], d["attempts"], d["error_code"])
        for d in ok(api.get(f"{receiver.url}/deliveries"))["data"]
    ]
