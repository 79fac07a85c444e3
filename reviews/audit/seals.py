"""Signing new events. A seal lists their ids and hashes, and links to the seal before it."""

import functools
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviews.audit import chain
from reviews.database import Lock
from reviews.errors import Invalid
from reviews.models import Seal, Unsealed

EVENTS_PER_SEAL = 1000

# Each event waits in a table of its own, since ids and times say nothing of the order in which writers commit.
# One that has vanished meanwhile is sealed with no hash, so that its loss stays on the record.
TAKE = """
WITH taken AS (
    DELETE FROM reviews_unsealed
    WHERE event_id = ANY(ARRAY(SELECT event_id FROM reviews_unsealed ORDER BY event_id LIMIT %s)) RETURNING event_id)
SELECT event_id, coalesce((SELECT hash FROM reviews_event WHERE id = event_id), '') FROM taken ORDER BY event_id
"""


class WrongKey(Invalid):
    pass


def public_key() -> str:
    return _key(settings.SECRET_KEY).public_key().public_bytes_raw().hex()


def sign(digest: str) -> str:
    return _key(settings.SECRET_KEY).sign(digest.encode()).hex()


@functools.cache
def _key(secret_key: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(
        salted_hmac("reviews.Seal", "", secret_key, algorithm="sha256").digest()
    )


def seal_some() -> int | None:
    """Make one seal, of the events that have waited longest. Returns the last one's id, or None if none waited."""
    with transaction.atomic(), connection.cursor() as cursor:
        Lock.SEALING.take()
        cursor.execute(TAKE, [EVENTS_PER_SEAL])
        if not (taken := cursor.fetchall()):
            return None
        last = latest()
        ids, hashes = map(list, zip(*taken, strict=True))
        seal = Seal(number=last.number + 1, at=timezone.now(), previous=last.hash, events=ids, hashes=hashes)
        seal.hash = chain.seal_hash(**contents(seal))
        seal.key, seal.signature = public_key(), sign(seal.hash)
        seal.save(force_insert=True)
    return seal.events[-1]


def seal_all() -> None:
    """Seal every event that has committed by now. It ends however fast others go on writing."""
    newest = Unsealed.objects.aggregate(newest=Max("pk"))["newest"]
    while newest and (reached := seal_some()) and reached < newest:
        pass


def latest() -> Seal:
    last = Seal.objects.only("hash", "key").order_by("number").last() or Seal(number=0, hash="", key=public_key())
    # One machine with the wrong secret would otherwise spoil the log for good.
    if last.key != public_key():
        raise WrongKey("The audit log is sealed with another key. Set HITL_SECRET_KEY to this installation's own.")
    return last


def contents(seal: Seal) -> dict[str, Any]:
    """What a seal's hash covers."""
    events = [[str(id), hash] for id, hash in zip(seal.events, seal.hashes, strict=False)]
    return {"seal": seal.number, "at": chain.timestamp(seal.at), "previous": seal.previous, "events": events}


def closing(last: Seal) -> dict[str, Any]:
    """A signed statement that the log reached this seal. It ends an export, and can be kept elsewhere."""
    end: dict[str, Any] = {"end": last.number, "at": chain.timestamp(timezone.now()), "head": last.hash}
    return end | {"signature": sign(chain.end_hash(**end))}
