"""A worker's report on itself."""

import bisect
import contextlib
import os
import resource
import socket
import sys
import time
from collections.abc import Iterator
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

    @contextlib.contextmanager
    def timing_run(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            seconds = time.monotonic() - began
            self.runs[bisect.bisect_left(RUN_BUCKETS, seconds)] += 1
            self.run_seconds += seconds

    def report(self) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
        fresh = {"seen_at": Now(), "peak_memory": peak, "runs": self.runs, "run_seconds": self.run_seconds}
        Worker.objects.update_or_create(name=self.name, defaults=self.constant | fresh)
        Worker.objects.filter(seen_at__lt=Now() - timedelta(days=1)).delete()
