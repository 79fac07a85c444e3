"""Checking the log where it is stored."""

import contextlib
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from reviews.audit import chain, export, seals
from reviews.audit.verify import Broken, Summary, is_signed, read_key, verify
from reviews.models import Event, EventContent, Seal, Unsealed

STRAY = """SELECT id FROM reviews_event EXCEPT SELECT unnest(events) FROM reviews_seal
           EXCEPT SELECT event_id FROM reviews_unsealed ORDER BY 1 LIMIT 1"""
SHORTENED = """SELECT chain_length, id FROM reviews_thread t WHERE NOT EXISTS (
                   SELECT FROM reviews_event WHERE thread_id = t.id AND number = chain_length AND hash = chain_head)
               ORDER BY id LIMIT 1"""
CLOCK_SKEW = timedelta(hours=1)


def verify_database(kept: bytes | None = None, metered: Callable[[export.Lines], Iterable[bytes]] = iter) -> Summary:
    """What an export would show, and what it could not: events in no seal, and those lost before any seal."""
    seals.seal_all()
    with contextlib.closing(export.sealed_lines()) as lines:
        summary = verify(metered(lines), seals.public_key(), kept)
    with connection.cursor() as cursor:
        cursor.execute(STRAY)
        for (id,) in cursor.fetchall():
            raise Broken(f"Event {id} was inserted, or its seal was removed: no seal lists it.")
        cursor.execute(SHORTENED)
        for number, thread in cursor.fetchall():
            raise Broken(f"The last event of thread {thread}, its number {number}, was removed.")
    return summary


def seal_of(event: Event) -> Seal | None:
    """The signed seal that vouches for this event as it now reads, or None while it waits for one."""
    link = (event.thread_id, event.number, event.type, chain.timestamp(event.at), event.actor, event.review_id)
    previous = Event.objects.filter(thread=event.thread_id, number=event.number - 1).values_list("hash", flat=True)
    content = EventContent.objects.filter(pk=event.pk).values_list("salt", Cast("data", TextField())).first()
    is_whole = (
        chain.content_digest(*content) == event.content_digest if content else event.thread and event.thread.erased_at
    )
    if not is_whole or chain.event_hash(previous.first() or "", *link, event.content_digest) != event.hash:
        raise Broken(f"Event {event.pk} was edited.")
    if Unsealed.objects.filter(pk=event.pk).exists():
        return None
    seal = Seal.objects.filter(at__gte=event.at - CLOCK_SKEW, events__contains=[event.pk]).order_by("at").first()
    if (
        seal
        and (event.pk, event.hash) in zip(seal.events, seal.hashes, strict=False)
        and is_signed(read_key(seals.public_key()), chain.seal_hash(**seals.contents(seal)), seal.signature)
    ):
        return seal
    raise Broken(f"No signed seal lists event {event.pk} as it now reads.")
