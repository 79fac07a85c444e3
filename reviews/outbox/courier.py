"""Sending what is due. Each address gets threads of its own, so a slow one holds up no other, and no graph."""

import contextlib
import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import connection
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Now
from django.utils import timezone

from reviews.database import OUTAGES
from reviews.models import Delivery, DeliveryStatus
from reviews.outbox import digests, webhooks
from reviews.outbox.outbound import Undelivered, Unwanted

log = logging.getLogger(__name__)

CHANNELS: dict[str, tuple[Callable[[Delivery], str], timedelta]] = {
    "webhook": (webhooks.send, timedelta(seconds=30)),
    # These take several exchanges, each with a time limit of its own.
    "email": (digests.send_email, timedelta(minutes=2)),
    "chat": (digests.send_chat, timedelta(minutes=2)),
}
"""Each sends one delivery, well within that lease, and returns a line for its log or raises Undelivered."""

RETRY_SECONDS = (5, 30, 120, 600, 1800, *(hours * 3600 for hours in (1, 2, 4, 8, 9, 24, 24)))
LANES = 4

# A lease, and not a held lock: sending takes no connection, and the delivery of a killed worker comes due again.
CLAIM = """
UPDATE reviews_delivery SET attempts = attempts + 1, leased_until = now() + %s WHERE id = (
    SELECT id FROM reviews_delivery
    WHERE channel = %s AND address = %s AND status = 'pending' AND due_at <= now()
        AND (leased_until IS NULL OR leased_until < now())
    ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING *
"""
UNLEASED = Q(leased_until=None) | Q(leased_until__lt=Now())

_lanes: dict[tuple[str, str], list[threading.Thread]] = {}


def dispatch() -> None:
    """Open one more lane to each address that has deliveries waiting. It returns at once."""
    due = Delivery.objects.filter(UNLEASED, status=DeliveryStatus.PENDING, due_at__lte=Now(), channel__in=CHANNELS)
    for destination in due.values_list("channel", "address").distinct():
        lanes = _lanes[destination] = [each for each in _lanes.get(destination, ()) if each.is_alive()]
        if len(lanes) < LANES:
            lanes.append(threading.Thread(target=_drain, args=destination, name="courier", daemon=True))
            lanes[-1].start()


def _drain(channel: str, address: str) -> None:
    with contextlib.suppress(*OUTAGES), contextlib.closing(connection):
        send, lease = CHANNELS[channel]
        while claimed := list(Delivery.objects.raw(CLAIM, [lease, channel, address])):
            _attempt(send, claimed[0])


def _attempt(send: Callable[[Delivery], str], delivery: Delivery) -> None:
    status, due_at = DeliveryStatus.DELIVERED, None
    try:
        result = send(delivery)
    except OUTAGES:
        raise
    except Exception as error:
        is_expected = isinstance(error, Undelivered)
        status, result = DeliveryStatus.FAILED, str(error) if is_expected else f"Not sent: {type(error).__name__}."
        log.warning("Delivery %s failed. %s", delivery.pk, result, exc_info=not is_expected)
        if delivery.attempts <= len(RETRY_SECONDS) and not isinstance(error, Unwanted):
            wait = max(RETRY_SECONDS[delivery.attempts - 1], error.wait if isinstance(error, Undelivered) else 0)
            status, due_at = DeliveryStatus.PENDING, Now() + timedelta(seconds=wait)
    entry = Value(f"{timezone.now():%Y-%m-%d %H:%M:%S} UTC  {result}")
    # If this worker froze past its lease, the delivery is another's by now.
    Delivery.objects.filter(pk=delivery.pk, leased_until=delivery.leased_until).update(
        status=status,
        due_at=due_at,
        leased_until=None,
        log=Func(F("log"), entry, function="array_append", output_field=Delivery._meta.get_field("log")),
    )
