"""Webhooks in both directions, and what became of each."""

import base64
import secrets
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from reviews.cel import Expression
from reviews.models.accounts import User
from reviews.models.events import Event
from reviews.models.fields import Secret, new_id
from reviews.models.threads import Thread


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Endpoint(models.Model):
    """One end of a signed webhook."""

    secret = Secret(default=new_secret)
    old_secret = Secret(null=True, blank=True)
    old_secret_until = models.DateTimeField(null=True, blank=True)
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def secrets(self) -> list[str]:
        overlaps = self.old_secret_until and self.old_secret_until > timezone.now()
        return [self.secret, self.old_secret] if overlaps else [self.secret]


class Scheme(models.TextChoices):
    STANDARD = "standard", "Standard Webhooks"
    GITHUB = "github", "GitHub"
    BEARER = "bearer"


class Trigger(Endpoint):
    EXPRESSIONS = ("when", "input", "context", "requested_by")

    name = models.SlugField(primary_key=True)
    pipeline = models.TextField()
    scheme = models.TextField(choices=Scheme, default=Scheme.STANDARD)
    when = models.TextField(blank=True, help_text="CEL: whether a delivery starts a thread.")
    input = models.TextField(blank=True, help_text="CEL: the thread's input. Blank sends the body.")
    context = models.TextField(blank=True, help_text="CEL: the thread's context.")
    requested_by = models.TextField(blank=True, help_text="CEL: the name of the account that is its requester.")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"/hooks/{self.name}"

    def expression(self, field: str) -> Expression | None:
        source = getattr(self, field)
        return Expression(source, ("body", "headers"), field) if source else None


class Outcome(models.TextChoices):
    ACCEPTED = "accepted"
    REPEATED = "repeated"
    IGNORED = "ignored"
    REFUSED = "refused"


class Receipt(models.Model):
    """What a trigger made of one request. The body is not kept."""

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="receipts")
    at = models.DateTimeField(default=timezone.now)
    outcome = models.TextField(choices=Outcome)
    reason = models.TextField()
    sender_id = models.TextField("sender's id", blank=True)
    thread = models.ForeignKey(Thread, models.PROTECT, null=True, related_name="+")
    fingerprint = models.TextField(null=True, help_text="By which a replay is known. Such a receipt is kept for good.")

    class Meta:
        verbose_name, verbose_name_plural = "trigger delivery", "trigger deliveries"
        indexes = [
            models.Index(name="receipt_by_fingerprint", fields=["fingerprint"]),
        ]

    def __str__(self) -> str:
        return f"{self.trigger_id}: {self.outcome}"


class Subscription(Endpoint):
    id: "models.UUIDField[UUID, UUID]" = models.UUIDField(primary_key=True, default=new_id)
    url = models.TextField()
    events = ArrayField(models.TextField(), help_text="Types, or a family such as review.*.")
    pipelines = ArrayField(models.TextField(), default=list, blank=True, help_text="Empty for all of them.")

    def __str__(self) -> str:
        return self.url


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(models.Model):
    """One message on its way to one address. It is made from its events when sent, so no content is copied here."""

    event = models.ForeignKey(Event, models.DO_NOTHING, null=True, related_name="deliveries", db_constraint=False)
    digest_of = ArrayField(models.BigIntegerField(), db_default=[], help_text="A notification's events.")
    recipient = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", db_index=False)
    channel = models.TextField(db_default="webhook", help_text="Names the function that sends it.")
    address = models.TextField(help_text="For a webhook, the subscription's id.")
    status = models.TextField(choices=DeliveryStatus, db_default=DeliveryStatus.PENDING)
    attempts = models.IntegerField(db_default=0, help_text="Since it was queued or last redelivered.")
    due_at = models.DateTimeField("next attempt", null=True, db_default=Now())
    leased_until = models.DateTimeField(null=True, help_text="Until then, a worker may be sending it.")
    log = ArrayField(models.TextField(), db_default=[])

    class Meta:
        verbose_name, verbose_name_plural = "outbound delivery", "outbound deliveries"
        indexes = [
            models.Index(name="delivery_due", fields=["channel", "address", "due_at"], condition=Q(status="pending")),
            models.Index(name="delivery_failed", fields=["id"], condition=Q(status="failed")),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
