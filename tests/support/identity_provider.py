"""An OpenID Connect provider on loopback, which signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from config.sign_in import identity_providers

CLIENT_ID, SECRET = "throughline", "provider-secret"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims = {"sub": "person-1", "email": "someone@provider.example", "email_verified": True}
        self.audience = CLIENT_ID
        self.challenges = {}

    def discovery(self):
        names = ("authorization", "token", "userinfo")
        endpoints = {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
        return endpoints | {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}

    def tokens(self):
        claims = self.claims | {"iss": self.url, "aud": self.audience, "exp": int(time.time()) + 60}
        return {"access_token": "access", "id_token": jwt.encode(claims, self.key, "RS256")}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path != "/authorization":
            return self.answer(
                200, self.server.claims if address.path == "/userinfo" else self.server.discovery()
            )
        asked, code = dict(parse_qsl(address.query)), secrets.token_hex(8)
        self.server.challenges[code] = asked["code_challenge"]
        back = urlencode({"code": code, "state": asked["state"]})
        return self.answer(302, {}, Location=f"{asked['redirect_uri']}?{back}")

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        expected = (SECRET, self.server.challenges.pop(sent["code"], None))
        if (sent["client_secret"], proof.decode().rstrip("=")) != expected:
            return self.answer(400, {"error": "invalid_grant"})
        return self.answer(200, self.server.tokens())

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@contextmanager
def identity_provider(settings, monkeypatch):
    """Run a provider, and configure Throughline for it as an operator would."""
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.02], daemon=True).start()
        for name, value in {
            "URL": provider.url,
            "CLIENT_ID": CLIENT_ID,
            "SECRET": SECRET,
            "NAME": "Keyring",
        }.items():
            monkeypatch.setenv(f"THROUGHLINE_OIDC_{name}", value)
        settings.SOCIALACCOUNT_PROVIDERS = identity_providers()
        yield provider
        provider.shutdown()
