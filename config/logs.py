"""One JSON object a line, with nothing in it that a person said."""

import json
import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

OURS = {"config", "memory", "consolidation", "portal"}
# These put paths, headers and error messages into their lines, but only after a colon or in quotes.
QUOTING = {"django", "django-q", "gunicorn"}
QUOTATION = re.compile(r""": |['"/\n]""")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            line["request_id"] = current
        if record.exc_info and record.exc_info[1]:
            line["exceptions"] = _exceptions(record.exc_info[1])
        return json.dumps(line, default=str)


class CrashesOnly(logging.Filter):
    """Drops Django's "Not Found: /path" lines. Each request has a line of ours, which gives the route."""

    def filter(self, record: logging.LogRecord) -> bool:
        return bool(record.exc_info)


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package in OURS:
        return record.getMessage()
    place = f"({record.module}:{record.lineno})"
    if package in QUOTING:
        return f"{QUOTATION.split(record.getMessage(), maxsplit=1)[0].strip()} {place}"
    return place


def _exceptions(error: BaseException | None) -> list[dict[str, Any]]:
    """Types and frames, from the last raised to its first cause. A message could quote anything."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [
        {
            "type": f"{type(each).__module__}.{type(each).__qualname__}",
            "frames": [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]
