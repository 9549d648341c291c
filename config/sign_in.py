"""The mail server and the identity provider, read from the environment. Both are optional."""

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from config.errors import SetupError

MAIL_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


@dataclass(frozen=True)
class MailServer:
    scheme: str = ""
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = ""


def mail_server() -> MailServer:
    url = os.environ.get("THROUGHLINE_SMTP_URL", "").strip()
    if not url:
        return MailServer()
    problem = SetupError(
        "Set THROUGHLINE_SMTP_URL to an address such as smtp://user:password@host:587 "
        "(smtps:// for TLS from the start, smtp+plain:// for none)."
    )
    try:
        parts = urlsplit(url)
        port = parts.port or MAIL_PORTS.get(parts.scheme, 0)
    except ValueError:
        raise problem from None
    if parts.scheme not in MAIL_PORTS or not parts.hostname:
        raise problem
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    return MailServer(parts.scheme, parts.hostname, port, user, password)


def identity_providers() -> dict[str, Any]:
    """allauth's SOCIALACCOUNT_PROVIDERS. The operator chooses it, since this server fetches its URL."""
    url, client_id, secret = (
        os.environ.get(f"THROUGHLINE_OIDC_{name}", "").strip() for name in ("URL", "CLIENT_ID", "SECRET")
    )
    if not (url or client_id or secret):
        return {}
    if not (url.startswith(("https://", "http://")) and client_id and secret):
        raise SetupError(
            "For single sign-on, set THROUGHLINE_OIDC_URL to the provider's issuer address, "
            "with THROUGHLINE_OIDC_CLIENT_ID and THROUGHLINE_OIDC_SECRET."
        )
    app = {
        "provider_id": "sso",
        "name": os.environ.get("THROUGHLINE_OIDC_NAME") or "single sign-on",
        "client_id": client_id,
        "secret": secret,
        "settings": {"server_url": url.rstrip("/"), "oauth_pkce_enabled": True},
    }
    return {"openid_connect": {"APPS": [app]}}
