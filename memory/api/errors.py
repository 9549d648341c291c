"""Every error in one shape: a sentence that names the cause, a code, and the fields at fault."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from psycopg.errors import DeadlockDetected, ForeignKeyViolation
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response

from memory.db.transactions import Raced
from memory.errors import Conflict, Missing, OverLimit, Refused, TooLarge

_CODES = {401: "unauthorized", 405: "method_not_allowed", 429: "rate_limited"}


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Raced) or isinstance(error.__cause__, DeadlockDetected | ForeignKeyViolation):
        error = Conflict("This was being changed by another request. Try again.")
    elif isinstance(error, ObjectDoesNotExist):
        # Every id passes a gate, so this row was there when the request began.
        error = Missing("memory any more: it was erased while this request was being answered")
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge("The request body is past the limit of 10 MB.")
    elif isinstance(error, TooManyFieldsSent):
        error = OverLimit("The query string has too many parameters.")
    elif isinstance(error, TooManyFilesSent):
        error = OverLimit("Send one file in each request.")
    if isinstance(error, Refused):
        fields = {"fields": {error.field: [error.message]}} if error.field else {}
        refusal = {"error": error.message, "code": error.code, **fields, **error.extra}
        return Response(refusal, error.status, headers=error.headers)
    if isinstance(error, ValidationError):
        return Response(_invalid(error), 400)
    if isinstance(error, APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else {}
        if wait := getattr(error, "wait", None):
            headers["Retry-After"] = str(wait)
        body = {"error": str(error.detail), "code": _CODES.get(error.status_code, error.default_code)}
        return Response(body, error.status_code, headers=headers)
    return None


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    hint = "Leave out the trailing slash." if request.path.endswith("/") else "/v2/docs lists the routes."
    return JsonResponse({"error": f"There is no such route. {hint}", "code": "not_found"}, status=404)


def _invalid(error: ValidationError) -> dict[str, Any]:
    fields: dict[str, list[str]] = {}
    codes = set()
    for path, message in _flatten(error.detail, ""):
        fields.setdefault(path, []).append(str(message))
        codes.add(getattr(message, "code", ""))
    sentences = [f"{path}: {messages[0]}" if path else messages[0] for path, messages in fields.items()]
    fields.pop("", None)
    code = OverLimit.code if "max_length" in codes else Refused.code
    return {"error": " ".join(sentences[:5]), "code": code, **({"fields": fields} if fields else {})}


def _flatten(detail: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flatten(inner, path if isinstance(inner, str) else f"{path}.{index}")
    else:
        yield path, detail
