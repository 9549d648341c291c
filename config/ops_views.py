from dataclasses import asdict

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from config.metrics import exposition

BEHIND_SECONDS = 300


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def readiness(request: HttpRequest) -> HttpResponse:
    """Still 200 when the workers are behind: taking web servers out of service would not help them."""
    from consolidation.health import backlog

    work = backlog()
    status = "behind" if work.oldest_due_seconds > BEHIND_SECONDS else "ok"
    return JsonResponse({"status": status, "runs": asdict(work)})


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        error = "Metrics are off. Set THROUGHLINE_METRICS_TOKEN to turn them on."
        return JsonResponse({"error": error, "code": "not_found"}, status=404)
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        error = "Send the metrics token as a bearer token."
        headers = {"WWW-Authenticate": "Bearer"}
        return JsonResponse({"error": error, "code": "not_authenticated"}, status=401, headers=headers)
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_LATEST)
