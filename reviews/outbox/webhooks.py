"""An event as a Standard Webhooks message."""

from typing import Any

import orjson
from django.conf import settings
from django.db import connection
from django.db.models import Exists
from django.utils import timezone
from standardwebhooks import Webhook

from reviews.audit import chain
from reviews.audit.vocabulary import EventType
from reviews.models import Delivery, Event, Subscription, Thread
from reviews.outbox import outbound

LARGEST_BODY = 256 * 1024


def send(delivery: Delivery) -> str:
    subscription = Subscription.objects.filter(pk=delivery.address, enabled=True).first()
    if subscription is None:
        raise outbound.Unwanted("The subscription is disabled or removed.")
    columns: tuple[str, ...] = ("type", "at", "actor", "review_id", "hash", "content__data")
    columns += tuple(f"thread__{name}" for name in ("pipeline", "key", "ancestors", "route", "position"))
    event = Event.objects.select_related("content", "thread").only(*columns).get(deliveries=delivery)
    id, now, body = f"msg_{event.hash[:32]}", timezone.now(), _body(event)
    connection.close()  # A slow receiver must not keep it from the pool.
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "hitl-console",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(id, now, body) for secret in subscription.secrets),
    }
    return outbound.post(subscription.url, body, headers)


def _body(event: Event) -> bytes:
    assert event.thread
    about = {
        "event": str(event.pk),
        "pipeline": event.thread.pipeline,
        "thread": event.thread_id,
        "key": event.thread.key,
        "root": event.thread.root_id,
        "branch": event.thread.branch_name,
        "review": event.review_id,
        "actor": event.actor,
        "url": settings.SITE_URL
        + (f"/reviews/{event.review_id}/" if event.review_id else f"/threads/{event.thread_id}/"),
    }

    def message(details: dict[str, Any]) -> bytes:
        return orjson.dumps({"type": event.type, "timestamp": chain.timestamp(event.at), "data": details | about})

    whole = message((event.data or {}) | _final_state(event))
    return whole if len(whole) <= LARGEST_BODY else message({"truncated": True})


def _final_state(event: Event) -> dict[str, Any]:
    if event.type != EventType.THREAD_COMPLETED or not event.thread_id:
        return {}
    # A next turn replaces the state, and must not be reported as this one's.
    later = Event.objects.filter(thread=event.thread_id, pk__gt=event.pk, type=EventType.THREAD_CONTINUED)
    return dict(
        Thread.objects.filter(~Exists(later), pk=event.thread_id).values("state").first() or {"truncated": True}
    )
