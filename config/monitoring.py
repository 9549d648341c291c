"""The endpoints that an operator monitors: /healthz, /readyz and /metrics."""

import os
from collections.abc import Iterator
from dataclasses import asdict

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from consolidation.health import backlog, document_backlog

REQUEST_SECONDS = Histogram(
    "throughline_request_seconds",
    "Time taken to answer a request.",
    ["method", "route", "status"],
    registry=None,
)

BEHIND_SECONDS = 300


class BacklogCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        work = backlog()
        runs = GaugeMetricFamily("throughline_runs", "Consolidation runs not yet done.", labels=["state"])
        for state, count in {"due": work.due, "running": work.running, "failed": work.failed}.items():
            runs.add_metric([state], count)
        yield runs
        yield GaugeMetricFamily(
            "throughline_oldest_due_run_seconds",
            "How long the oldest due run has waited.",
            value=work.oldest_due_seconds,
        )
        loads = document_backlog()
        documents = GaugeMetricFamily(
            "throughline_documents", "Documents that are not ready.", labels=["state"]
        )
        for state, count in {"due": loads.due, "running": loads.running, "failed": loads.failed}.items():
            documents.add_metric([state], count)
        yield documents
        yield GaugeMetricFamily(
            "throughline_oldest_due_document_seconds",
            "How long the oldest due document has waited.",
            value=loads.oldest_due_seconds,
        )


def exposition() -> bytes:
    """The requests to all of this machine's web processes, and the whole installation's backlog."""
    registry = CollectorRegistry()
    registry.register(BacklogCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUEST_SECONDS)
    return generate_latest(registry)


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
    work = backlog()
    status = "behind" if work.oldest_due_seconds > BEHIND_SECONDS else "ok"
    return JsonResponse({"status": status, "runs": asdict(work), "documents": asdict(document_backlog())})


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


urlpatterns = [
    path("healthz", health, name="health"),
    path("readyz", readiness, name="readiness"),
    path("metrics", metrics, name="metrics"),
]
