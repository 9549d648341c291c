import logging
import re
import sys
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod
from typing import Any

from django.core.handlers.exception import response_for_exception
from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.urls import resolve

from config import monitoring
from config.errors import is_disk_full, is_outage
from config.logs import request_id
from config.monitoring import REQUEST_SECONDS
from memory.api.parsing import refuse_other_encodings
from memory.errors import Refused
from memory.shares import place_for_body

logger = logging.getLogger("config.requests")

OPS_PATHS = {f"/{each.pattern}" for each in monitoring.urlpatterns}
PROXY_REQUEST_ID = re.compile(r"[0-9A-Fa-f-]{16,64}")
OUTAGE = "throughline.outage"
OUTAGES = {
    "database_unavailable": "The database cannot be reached just now. Try again in a few seconds.",
    "disk_full": "The service has run out of disk space. Try again once some has been freed.",
}
PLAIN_ERRORS = {
    400: ("invalid", "The request could not be read, or its Host is not one that this server answers to."),
    403: ("forbidden", "This is not a route of the API. /v2/docs lists the routes."),
    404: ("not_found", "There is no such route. /v2/docs lists the routes."),
    405: ("method_not_allowed", "This route does not take that method."),
    500: ("internal_error", "Throughline hit an error of its own. Its log has it under this X-Request-Id."),
}


class RequestMiddleware:
    """Gives each request an id, a log line and a measurement, and words the errors that no view does."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        given = request.headers.get("X-Request-Id", "")
        identifier = given if PROXY_REQUEST_ID.fullmatch(given) else uuid.uuid4().hex
        token = request_id.set(identifier)
        started = time.perf_counter()
        try:
            response = self._respond(request)
            response["X-Request-Id"] = identifier
            _record(request, response.status_code, time.perf_counter() - started)
        finally:
            request_id.reset(token)
        return response

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            refuse_other_encodings(request)
            with place_for_body(request):
                # Probes come by IP address over plain HTTP, so they skip the host check and the redirect.
                response = _probe(request) if request.path_info in OPS_PATHS else self.get_response(request)
        except Refused as refusal:
            return _error(request, refusal.status, refusal.code, refusal.message, refusal.headers)
        if outage := request.META.get(OUTAGE):
            return _error(request, 503, outage, OUTAGES[outage], {"Retry-After": "2"})
        # Django answers some errors itself, as pages: a crash, an unknown host, a path outside /v2/.
        status, is_json = response.status_code, "json" in response.get("Content-Type", "")
        if status >= 400 and not is_json and _is_from_program(request):
            allowed = {"Allow": response["Allow"]} if "Allow" in response else {}
            code, sentence = PLAIN_ERRORS.get(status, ("error", response.reason_phrase))
            return _error(request, status, code, sentence, allowed)
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        """An outage is no crash, so it is not logged as one."""
        _note_outage(request, exception)
        return HttpResponse(status=503) if OUTAGE in request.META else None


def _probe(request: HttpRequest) -> HttpResponseBase:
    request.resolver_match = resolve(request.path_info, monitoring.__name__)
    try:
        return request.resolver_match.func(request)
    except Exception as error:
        _note_outage(request, error)
        return HttpResponse(status=503) if OUTAGE in request.META else response_for_exception(request, error)


@receiver(got_request_exception)
def _note_outage(request: HttpRequest | None, error: BaseException | None = None, **kwargs: Any) -> None:
    """Also a receiver: Django turns an error in another middleware into a 500 before it reaches ours."""
    error = error or sys.exception()
    if request and is_outage(error):
        request.META[OUTAGE] = "database_unavailable"
    if request and is_disk_full(error):
        request.META[OUTAGE] = "disk_full"


def _is_from_program(request: HttpRequest) -> bool:
    path = request.path_info
    has_key = "X-Api-Key" in request.headers or request.headers.get("Authorization", "").startswith(
        "Bearer tl_"
    )
    return has_key or f"{path}/".startswith("/v2/") or path in OPS_PATHS


def _error(
    request: HttpRequest, status: int, code: str, sentence: str, headers: dict[str, str] | None = None
) -> HttpResponse:
    headers = {"Cache-Control": "no-store", **(headers or {})}
    if _is_from_program(request):
        return JsonResponse({"error": sentence, "code": code}, status=status, headers=headers)
    return HttpResponse(sentence, status=status, content_type="text/plain", headers=headers)


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    match = request.resolver_match
    if status < 400 and (request.path_info in OPS_PATHS or match is None):
        return  # Probes and static files.
    # The pattern, never the path: paths hold tokens and query strings hold tags.
    route = f"/{match.route}" if match else "unmatched"
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    logger.log(logging.ERROR if status >= 500 else logging.INFO, "request", extra={"fields": fields})
