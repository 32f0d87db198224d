"""Prometheus metrics. No label holds a repository's name or anything else that a stranger chooses."""

from __future__ import annotations

from collections.abc import Iterator

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.forges.base import ForgeName
from bot.server.database import QueueError
from bot.server.queue import Queue

WEBHOOKS = Counter("foreshock_webhooks", "Deliveries, by what became of them", ["forge", "result"])
REVIEWS = Counter("foreshock_reviews", "Reviews that came to an end", ["forge", "result"])
REVIEW_SECONDS = Histogram(
    "foreshock_review_seconds",
    "From a worker taking a review to its final status",
    ["forge"],
    buckets=(0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600),
)
FINDINGS = Counter("foreshock_findings", "Findings, counted in each review that has them", ["rule", "severity"])
FORGE_ERRORS = Counter("foreshock_forge_errors", "Tries that a forge or a module source cut short", ["forge", "kind"])
ABANDONED = Counter("foreshock_abandoned_jobs", "Jobs of any kind that were given up", ["forge"])
RECOVERED = Counter("foreshock_recovered_jobs", "Jobs taken back from a worker that stopped")


class _QueueGauges(Collector):
    """Read from the database at each scrape, so every process reports the same."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            self._queue.check()
            backlog = self._queue.backlog()
        except QueueError:
            backlog = None
        yield GaugeMetricFamily("foreshock_queue_up", "Whether the queue's database takes a job", backlog is not None)
        if backlog is not None:
            depth = GaugeMetricFamily("foreshock_queue_depth", "Reviews in the queue", labels=["state"])
            for state, count in backlog.depth.items():
                depth.add_metric([state], count)
            yield depth
            age = "How long the oldest review that is ready has waited"
            yield GaugeMetricFamily("foreshock_queue_age_seconds", age, backlog.oldest_seconds)


def start_at_zero(forge: ForgeName) -> None:
    """Prometheus sees no rise in a series that first appears with 1, so an alert would miss the first fault."""
    REVIEWS.labels(forge, "error")
    ABANDONED.labels(forge)


def exposition(queue: Queue) -> bytes:
    gauges = CollectorRegistry()
    gauges.register(_QueueGauges(queue))
    return generate_latest(REGISTRY) + generate_latest(gauges)
