"""Prometheus metrics. All but the sockets are read from the database, so any web process gives the same."""

import hmac
from collections.abc import Iterator
from itertools import accumulate

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from reviews.api.health import count_workers
from reviews.audit.vocabulary import EventType
from reviews.database import in_database
from reviews.errors import Forbidden, Unauthenticated
from reviews.live.layer import layer
from reviews.live.notices import SOCKETS
from reviews.models import Delivery, DeliveryStatus, Event, Review, Thread, ThreadStatus, Token, Unsealed, Worker
from reviews.models.workers import REPORTS_IN_TIME, RUN_BUCKETS
from reviews.problems import problem


async def metrics(request: HttpRequest) -> HttpResponse:
    try:
        await in_database(_authorise, request.headers.get("Authorization", ""))
        text = await in_database(generate_latest, Collector(len(layer().groups.get(SOCKETS, ()))))
    except Exception as error:
        return problem(error)
    return HttpResponse(text, CONTENT_TYPE_PLAIN_0_0_4)


def _authorise(header: str) -> None:
    if settings.METRICS_TOKEN and hmac.compare_digest(header.encode(), f"Bearer {settings.METRICS_TOKEN}".encode()):
        return
    if (token := Token.objects.presented(header)) is None:
        raise Unauthenticated("Send `Authorization: Bearer TOKEN`, with HITL_METRICS_TOKEN or an auditor's token.")
    if not token.user.sees_everything:
        raise Forbidden("Only an admin's or an auditor's token can read the metrics.")


class Collector:
    def __init__(self, sockets: int) -> None:
        self.sockets = sockets
        self.now = timezone.now()

    def collect(self) -> Iterator[Metric]:
        yield from self._reviews()
        yield from self._threads()
        yield from self._workers()
        deliveries = GaugeMetricFamily("hitl_deliveries", "Outbound deliveries not yet made.", labels=["status"])
        for status in (DeliveryStatus.PENDING, DeliveryStatus.FAILED):
            deliveries.add_metric([status.value], Delivery.objects.filter(status=status).count())
        yield deliveries
        yield GaugeMetricFamily("hitl_unsealed_events", "Audit events that wait for a seal.", Unsealed.objects.count())
        yield GaugeMetricFamily("hitl_sockets", "Open sockets of this web process.", self.sockets)

    def _reviews(self) -> Iterator[Metric]:
        labels = ["pipeline", "queue"]
        waiting = GaugeMetricFamily("hitl_open_reviews", "Reviews that wait for a decision.", labels=labels)
        oldest = GaugeMetricFamily("hitl_oldest_review_age_seconds", "Age of the oldest open review.", labels=labels)
        for *names, count, since in Review.objects.open().values_list(*labels).annotate(Count("pk"), Min("created_at")):
            waiting.add_metric(names, count)
            oldest.add_metric(names, (self.now - since).total_seconds())
        yield from (waiting, oldest)

    def _threads(self) -> Iterator[Metric]:
        threads = GaugeMetricFamily("hitl_threads", "Threads that have not finished.", labels=["status"])
        for status in (ThreadStatus.QUEUED, ThreadStatus.RUNNING, ThreadStatus.PAUSED, ThreadStatus.FAILED):
            threads.add_metric([status.value], Thread.objects.filter(status=status).count())
        yield threads
        since = Thread.objects.filter(status=ThreadStatus.QUEUED).aggregate(since=Min("updated_at"))["since"]
        lag = max((self.now - (since or self.now)).total_seconds(), 0)
        yield GaugeMetricFamily("hitl_job_lag_seconds", "How long the oldest queued thread has waited.", lag)
        failures = Event.objects.filter(type=EventType.THREAD_FAILED).count()
        yield CounterMetricFamily("hitl_thread_failures", "Times that a thread has failed.", failures)

    def _workers(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("hitl_workers", "Workers that are alive.", count_workers())
        runs = HistogramMetricFamily("hitl_run_seconds", "From taking a thread to its rest.", labels=["worker"])
        for worker in Worker.objects.filter(REPORTS_IN_TIME):
            buckets = zip(map(floatToGoString, RUN_BUCKETS), accumulate(worker.runs), strict=False)
            runs.add_metric([worker.name], list(buckets), worker.run_seconds)
        yield runs
