from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from reviews.models.fields import Document

RUN_BUCKETS = (0.05, 0.25, 1, 5, 30, 120, 600, float("inf"))
"""The upper bounds, in seconds, under which runs are counted."""

REPORTS_IN_TIME = Q(seen_at__gt=Now() - timedelta(seconds=15))


class Worker(models.Model):
    """What a worker process says of itself, for the admin and the metrics. Recovery does not rely on it."""

    name = models.TextField(primary_key=True, help_text="Its host and process id.")
    version = models.TextField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    peak_memory = models.IntegerField("peak memory (MB)")
    runs = Document(default=list, help_text="How many runs fell into each bucket.")
    run_seconds = models.FloatField()

    def __str__(self) -> str:
        return self.name
