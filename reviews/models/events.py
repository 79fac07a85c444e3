from typing import Any, Self

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from reviews.models.accounts import Role, User
from reviews.models.fields import Document
from reviews.models.reviews import Review
from reviews.models.threads import Thread

ONLY_ERASED = """
IF NOT EXISTS (SELECT FROM reviews_event e JOIN reviews_thread t ON t.id = e.thread_id
               WHERE e.id = OLD.event_id AND t.erased_at IS NOT NULL AND e.type <> 'thread.erased') THEN
    RAISE EXCEPTION 'The audit log is append-only: DELETE refused';
END IF;
RETURN OLD;
"""


def refuse(name: str, operation: Any) -> pgtrigger.Trigger:
    # For each statement, since a row trigger does not see TRUNCATE.
    raising = "RAISE EXCEPTION 'The audit log is append-only: % refused', TG_OP;"
    return pgtrigger.Trigger(
        name=name, when=pgtrigger.Before, level=pgtrigger.Statement, operation=operation, func=raising
    )


class EventQuerySet(models.QuerySet["Event"]):
    def visible_to(self, user: User) -> Self:
        if user.sees_everything:
            return self.all()
        events = self.filter(thread__in=Thread.objects.visible_to(user))
        return events if user.role == Role.SERVICE else events.filter(Q(review=None) | Q(review__queue__in=user.queues))

    def matching(self, text: str) -> Self:
        return self.filter(Q(type=text) | Q(actor=text) | Q(review__in=Review.objects.matching(text)))


class Event(models.Model):
    """One link of a chain: that of its thread, or the one chain of events that have no thread."""

    thread = models.ForeignKey(
        Thread, models.DO_NOTHING, null=True, related_name="events", db_constraint=False, db_index=False
    )
    number = models.IntegerField(help_text="Its place in its chain, from 1.")
    type = models.TextField()
    at = models.DateTimeField()
    actor = models.TextField()
    review = models.ForeignKey(
        Review, models.DO_NOTHING, null=True, related_name="events", db_constraint=False, db_index=False
    )
    content_digest = models.TextField()
    hash = models.TextField()

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="chain_never_forks", fields=["thread", "number"], nulls_distinct=False)
        ]
        indexes = [
            models.Index(name="event_by_review", fields=["review"], condition=Q(review__isnull=False)),
            models.Index(name="event_by_type", fields=["type", "id"]),
            models.Index(name="event_by_person", fields=["actor", "id"], condition=~Q(actor="system:worker")),
            models.Index(name="event_by_time", fields=["at"]),
        ]
        triggers = [refuse("append_only", pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate)]

    def __str__(self) -> str:
        return f"{self.type} by {self.actor}"

    @property
    def data(self) -> Any:
        return self.content.data if hasattr(self, "content") else None


class EventContent(models.Model):
    """Apart from its event, whose hash covers only a salted digest, so that erasing it leaves the chain whole."""

    event = models.OneToOneField(
        Event, models.DO_NOTHING, primary_key=True, related_name="content", db_constraint=False
    )
    salt = models.TextField()
    data = Document()

    class Meta:
        triggers = [
            refuse("never_rewritten", pgtrigger.Update | pgtrigger.Truncate),
            pgtrigger.Trigger(name="only_erased", when=pgtrigger.Before, operation=pgtrigger.Delete, func=ONLY_ERASED),
        ]

    def __str__(self) -> str:
        return f"Content of event {self.pk}"


class Unsealed(models.Model):
    """An event that waits for its seal. The row commits with the event, and goes when the seal commits."""

    event = models.OneToOneField(Event, models.DO_NOTHING, primary_key=True, related_name="+", db_constraint=False)

    def __str__(self) -> str:
        return f"Unsealed event {self.pk}"


class Seal(models.Model):
    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    previous = models.TextField(help_text="The hash of the seal before.")
    events = ArrayField(models.BigIntegerField())
    hashes = ArrayField(models.TextField(), help_text="Of those events, so that a change can be pinned on one.")
    hash = models.TextField()
    key = models.TextField(help_text="The public key. A verifier brings its own, and never trusts this one.")
    signature = models.TextField()

    class Meta:
        triggers = [refuse("append_only", pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate)]

    def __str__(self) -> str:
        return f"Seal {self.number}"
