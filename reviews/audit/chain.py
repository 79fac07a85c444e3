"""How events are hashed. Stored chains depend on every byte of this."""

import hashlib
from datetime import UTC, datetime
from uuid import UUID

import orjson


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def content_digest(salt: str, data: str) -> str:
    """`data` is the JSON text as stored. The salt stops anyone from guessing erased content from its digest."""
    return hashlib.sha256((salt + data).encode()).hexdigest()


def event_hash(
    previous: str, thread: UUID | None, number: int, type: str, at: str, actor: str, review: UUID | None, content: str
) -> str:
    return _hash(previous, thread, number, type, at, actor, review, content)


def seal_hash(seal: int, at: str, previous: str, events: list[list[str]]) -> str:
    return _hash("hitl-seal-1", seal, at, previous, events)


def end_hash(end: int, at: str, head: str) -> str:
    return _hash("hitl-end-1", end, at, head)


def _hash(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()
