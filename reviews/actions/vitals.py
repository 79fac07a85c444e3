"""A worker's report on itself."""

import bisect
import logging
import os
import resource
import socket
import sys
from datetime import timedelta
from importlib.metadata import version

from django.db.models.functions import Now
from django.utils import timezone

from reviews.models import Worker
from reviews.models.workers import RUN_BUCKETS


class Vitals:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.constant = {"version": version("hitl-console"), "started_at": timezone.now()}
        self.runs = [0] * len(RUN_BUCKETS)
        self.run_seconds = 0.0

    def time_runs(self) -> None:
        """Procrastinate times each job, and tells only its log."""
        jobs = logging.getLogger("procrastinate.worker")
        jobs.getChild("worker").setLevel(logging.ERROR)
        jobs.setLevel(logging.INFO)
        jobs.addFilter(self._count)

    def _count(self, record: logging.LogRecord) -> bool:
        if (seconds := getattr(record, "duration", None)) is not None and hasattr(record, "end_timestamp"):
            self.runs[bisect.bisect_left(RUN_BUCKETS, seconds)] += 1
            self.run_seconds += seconds
        return record.levelno >= logging.ERROR

    def report(self) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
        fresh = {"seen_at": Now(), "peak_memory": peak, "runs": self.runs, "run_seconds": self.run_seconds}
        Worker.objects.update_or_create(name=self.name, defaults=self.constant | fresh)
        Worker.objects.filter(seen_at__lt=Now() - timedelta(days=1)).delete()
