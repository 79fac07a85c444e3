"""Setting up triggers and subscriptions."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db.models.functions import Now

from reviews import jsondata
from reviews.actions.actor import Actor, require_admin
from reviews.actions.change import Change, changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.models import Delivery, DeliveryStatus, Subscription, Trigger
from reviews.models.integrations import new_secret
from reviews.outbox import outbound
from reviews.outbox.courier import UNLEASED

Endpoint = Trigger | Subscription

FAMILIES = ["review.*", "thread.*"]
SUBSCRIBABLE = [*FAMILIES, *(each.value for each in EventType if each.startswith(("review.", "thread.")))]
OVERLAP = timedelta(hours=24)


def save_trigger(trigger: Trigger, *, actor: Actor, **fields: str) -> Trigger:
    """Add a trigger, or change these fields of one."""
    is_new = trigger._state.adding
    jsondata.check(fields)
    for name, value in fields.items():
        setattr(trigger, name, value)
    for name in Trigger.EXPRESSIONS:
        trigger.expression(name)
    try:
        trigger.full_clean()
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    with changing() as change:
        _record(change, trigger, "created" if is_new else "changed", actor, **fields)
        trigger.save(force_insert=is_new, update_fields=None if is_new else list(fields))
    return trigger


def add_subscription(url: str, events: list[str], *, actor: Actor, pipelines: Sequence[str] = ()) -> Subscription:
    for type in events:
        if type not in SUBSCRIBABLE:
            raise Invalid(f"There is no event {type!r}. Choose from: {', '.join(SUBSCRIBABLE)}.", field="event")
    outbound.check(url)
    subscription = Subscription(url=url, events=events or FAMILIES, pipelines=list(pipelines))
    with changing() as change:
        # The rest of an address often holds a secret, and these events can never be erased.
        wanted = {"events": subscription.events, "pipelines": subscription.pipelines}
        _record(change, subscription, "created", actor, host=urlsplit(url).netloc, **wanted)
        subscription.save(force_insert=True)
    return subscription


def rotate(endpoint: Endpoint, *, actor: Actor, overlap: timedelta = OVERLAP, secret: str | None = None) -> str:
    """The new secret. The one before it also works until the overlap ends."""
    with changing() as change:
        row = type(endpoint).objects.select_for_update().get(pk=endpoint.pk)
        row.old_secret, row.old_secret_until, row.secret = row.secret, change.now + overlap, secret or new_secret()
        _record(change, row, "rotated", actor, old_secret_until=row.old_secret_until)
        row.save()
    return str(row.secret)


def switch(endpoint: Endpoint, *, enabled: bool, actor: Actor) -> None:
    with changing() as change:
        if type(endpoint).objects.filter(pk=endpoint.pk, enabled=not enabled).update(enabled=enabled):
            _record(change, endpoint, "enabled" if enabled else "disabled", actor)


def remove(endpoint: Endpoint, *, actor: Actor) -> None:
    with changing() as change:
        _record(change, endpoint, "removed", actor)
        endpoint.delete()


def redeliver(delivery: Delivery, *, actor: Actor) -> bool:
    """Send it again now, under the same id and with a new round of retries. False if it is being sent already."""
    require_admin(actor)
    with changing() as change:
        idle = Delivery.objects.filter(UNLEASED, pk=delivery.pk)
        if queued := idle.update(status=DeliveryStatus.PENDING, attempts=0, due_at=Now()):
            change.record(
                EventType.DELIVERY_REQUEUED,
                None,
                actor,
                to=delivery.address,
                event=delivery.event_id and str(delivery.event_id),
            )
    return bool(queued)


def _record(change: Change, endpoint: Endpoint, what: str, actor: Actor, **data: Any) -> None:
    require_admin(actor)
    identity = {endpoint._meta.pk.name: endpoint.pk}
    change.record(EventType(f"{endpoint._meta.model_name}.{what}"), None, actor, **identity, **data)
