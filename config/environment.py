"""Reading settings from the environment, with errors that name the variable."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from config.errors import SetupError
from config.locks import lock
from config.postgresql.server import DATABASE, ROLE, socket_folder


def folder(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser().resolve()


def number(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise SetupError(f"Set {name} to a whole number above zero, not {value!r}.")
    return int(value)


def flag(name: str, *, default: bool) -> bool:
    value = os.environ.get(name, "").strip().lower()
    return value not in {"0", "false", "no", "off"} if value else default


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def origin(name: str) -> str:
    value = os.environ.get(name, "").strip().rstrip("/")
    parts = urlsplit(value)
    if value and (parts.scheme not in {"http", "https"} or not parts.hostname or parts.path or parts.query):
        raise SetupError(f"Set {name} to an address with no path, such as https://memory.example.com.")
    return value


def secret_key(data_dir: Path) -> str:
    """The key from the environment, or else from its file: by default, one in the data folder."""
    named = os.environ.get("THROUGHLINE_SECRET_KEY_FILE")
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if key := os.environ.get("THROUGHLINE_SECRET_KEY"):
            return key
        if not named:
            return _key_in(data_dir / "secret-key")
    except OSError as error:
        raise SetupError(
            f"The data folder {data_dir} cannot be used ({error.strerror}): "
            "set THROUGHLINE_DATA_DIR to a folder that this user can write to."
        ) from error
    try:
        return _key_in(Path(named).expanduser())
    except (OSError, UnicodeError) as error:
        raise SetupError(
            f"No secret key can be read or made at {named} ({getattr(error, 'strerror', 'not text')}): "
            "set THROUGHLINE_SECRET_KEY_FILE to a text file that this user can read, or can create."
        ) from error


def _key_in(path: Path) -> str:
    """Made on first use. A file that has a key is only read, so it can be mounted read-only."""
    if path.exists() and (key := path.read_text().strip()):
        return key
    path.touch(mode=0o600)
    with lock(path) as file:
        if not path.read_text().strip():
            print(secrets.token_urlsafe(48), file=file, flush=True)
            os.fsync(file.fileno())
    return path.read_text().strip()


def database(data_dir: Path) -> dict[str, Any]:
    """The database at DATABASE_URL, or else the local one in the data folder."""
    url = os.environ.get("DATABASE_URL")
    found = _parse(url) if url else {"NAME": DATABASE, "USER": ROLE, "HOST": str(socket_folder(data_dir))}
    # Without these a database that has gone silent would hold each request for minutes.
    timeouts = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
    return found | {
        "ENGINE": "config.postgresql",
        "PORT": found.get("PORT", 5432),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": timeouts | found.get("OPTIONS", {}),
    }


def _parse(url: str) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url))
    except ValueError:
        parsed = {}
    if "postgresql" not in str(parsed.get("ENGINE")) or not parsed["NAME"]:
        raise SetupError(
            "Set DATABASE_URL to a PostgreSQL address such as postgres://user:password@host:5432/name, "
            "or unset it to use the local database."
        )
    # Given in the query, as a socket's folder usually is, these would not reach psql and pg_dump.
    for name in ("host", "port", "user", "password"):
        if name in parsed.get("OPTIONS", {}):
            parsed[name.upper()] = str(parsed["OPTIONS"].pop(name))
    return parsed
