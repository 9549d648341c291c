"""A web site on loopback, to be fetched, crawled and called back."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def page(text, *links, head=""):
    anchors = "".join(f'<li><a href="{link}">More</a></li>' for link in links)
    body = f"<nav><ul>{anchors}</ul></nav><main><p>{text}</p></main>"
    return f"<html><head>{head}</head><body>{body}</body></html>"


def answer(status=200, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {"content_length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return send


def redirect(location):
    return answer(302, location=location)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self._send(self.server.pages.get(self.path, answer(404)))

    def do_POST(self):
        self.server.posted.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        self._send(self.server.pages.get(self.path, answer(204)))

    def _send(self, found):
        if isinstance(found, str):
            found = answer(body=found.encode(), content_type="text/html; charset=utf-8")
        with suppress(ConnectionError):
            (answer(body=found) if isinstance(found, bytes) else found)(self)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, to bytes, or to a function of the request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.posted = {}, [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
