import logging
import re
import sys
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod
from typing import Any

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.urls import resolve

from config import monitoring
from config.errors import is_outage
from config.logs import request_id
from config.monitoring import REQUEST_SECONDS

logger = logging.getLogger("config.requests")

OPS_PATHS = {f"/{each.pattern}" for each in monitoring.urlpatterns}
PROXY_REQUEST_ID = re.compile(r"[0-9A-Fa-f-]{16,64}")
OUTAGE = "throughline.outage"


class RequestMiddleware:
    """Gives each request an id, a log line and a measurement, and a 503 while the database is away."""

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

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _unavailable(request) if is_outage(exception) else None

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            if request.path_info in OPS_PATHS:
                # Probes come by IP address over plain HTTP, so they skip the host check and the redirect.
                request.resolver_match = resolve(request.path_info, monitoring.__name__)
                return request.resolver_match.func(request)
            response = self.get_response(request)
        except Exception as error:
            if not is_outage(error):
                raise
            return _unavailable(request)
        return _unavailable(request) if request.META.get(OUTAGE) else response


@receiver(got_request_exception)
def _note_outage(request: HttpRequest | None, **kwargs: Any) -> None:
    """Django turns an error in another middleware into a 500 before it reaches ours."""
    if request and is_outage(sys.exception()):
        request.META[OUTAGE] = True


def _unavailable(request: HttpRequest) -> HttpResponse:
    sentence = "The database cannot be reached just now. Try again in a few seconds."
    headers = {"Retry-After": "2", "Cache-Control": "no-store"}
    if request.path_info.startswith("/v2/") or request.path_info in OPS_PATHS:
        return JsonResponse({"error": sentence, "code": "database_unavailable"}, status=503, headers=headers)
    return HttpResponse(sentence, status=503, content_type="text/plain", headers=headers)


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
