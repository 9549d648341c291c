"""Reading a request: UTF-8 only, and a JSON body within the limits."""

import json
from collections.abc import Mapping
from typing import IO, Any, NoReturn
from urllib.parse import unquote_to_bytes

from django.http import HttpRequest
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser

from memory import limits
from memory.errors import OverLimit, Refused, TooLarge

_TOO_DEEP = f"The JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels."


class NotUtf8(Refused):
    code = "invalid_encoding"


def refuse_other_encodings(request: HttpRequest) -> None:
    """Django reads an address whatever its bytes, and two tags can then come out alike."""
    # A charset in Content-Type would otherwise decide how the query string is read.
    request.encoding = "utf-8"
    parts = {
        "path": request.path_info.encode(),
        "query string": request.META.get("QUERY_STRING", "").encode("latin-1", "replace"),
    }
    for name, sent in parts.items():
        try:
            unquote_to_bytes(sent).decode()
        except UnicodeDecodeError:
            raise NotUtf8(f"The {name} is not UTF-8. Encode it as UTF-8, then percent-encode it.") from None


def refuse_large_body(length: int) -> None:
    if length > limits.BODY_BYTES:
        raise TooLarge(f"The request body is past the limit of {limits.BODY_BYTES // 1024**2} MB.")


def parse_json(body: bytes) -> Any:
    try:
        data = json.loads(body.decode().removeprefix("\ufeff"), parse_constant=_no_constant)
    except UnicodeDecodeError as error:
        # Never replaced: the Latin-1 tags Müller and Möller would become one, and share a store.
        raise NotUtf8(f"The body is not UTF-8, at byte {error.start + 1:,}.") from None
    except RecursionError:
        raise OverLimit(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"The body is not valid JSON: {error.msg} at {where}.", code="invalid_json") from None
    except ValueError:
        raise Refused("The body holds a number that JSON cannot carry.", code="invalid_json") from None
    if body.count(b"[") + body.count(b"{") > limits.JSON_DEPTH:
        _check_depth(data)
    return data


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(limits.JSON_DEPTH):
        children = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        level = [child for values in children for child in values if isinstance(child, dict | list)]
        if not level:
            return
    raise OverLimit(_TOO_DEEP)


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(limits.BODY_BYTES + 1)
        refuse_large_body(len(body))
        return parse_json(body) if body.strip() else {}


class AlwaysJson(BaseContentNegotiation):
    """Whatever the headers say: `curl -d` calls its JSON a form."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
