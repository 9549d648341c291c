import os
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

REQUEST_SECONDS = Histogram(
    "throughline_request_seconds",
    "Time taken to answer a request.",
    ["method", "route", "status"],
    registry=None,
)


class BacklogCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        from consolidation.health import backlog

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


def exposition() -> bytes:
    """The requests to all of this machine's web processes, and the whole installation's backlog."""
    registry = CollectorRegistry()
    registry.register(BacklogCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUEST_SECONDS)
    return generate_latest(registry)
