import functools

from django.db import models
from django.utils import timezone

from reviews import policy


class Policy(models.Model):
    """One version of the policy file. The newest is in force, and none is ever changed."""

    version = models.IntegerField(primary_key=True)
    text = models.TextField(blank=True)
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return f"Version {self.version}"


class Hold(models.Model):
    """While this row exists, nothing of its pipeline runs."""

    pipeline = models.TextField(primary_key=True)
    reason = models.TextField(blank=True)
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.pipeline


@functools.lru_cache(16)
def rules_of(version: int | None) -> policy.Rules:
    return policy.parse(Policy.objects.get(version=version).text if version else "")
