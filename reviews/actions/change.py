"""One transaction: its locks, and the audit events, jobs and notices that commit with it."""

import logging
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from reviews import prepared
from reviews.actions.actor import Actor
from reviews.audit import chain
from reviews.audit.vocabulary import EventType
from reviews.database import Lock
from reviews.errors import NotFound, ThreadBusy
from reviews.live import notices
from reviews.models import Event, Review, Thread, ThreadStatus
from reviews.outbox import news

log = logging.getLogger("reviews.events")

ADVANCE = "advance"
"""The name of the job that runs a thread."""

# A person waits on a resume, so it goes ahead of any backlog of starts.
START, RESUME = 0, 10

# A notification holds 8,000 bytes at most.
NOTICES_AT_ONCE = 8

ENQUEUE = """(procrastinate_defer_jobs_v1(
    ARRAY[ROW('threads', %s, %s, NULL, NULL, %s::jsonb, NULL)]::procrastinate_job_to_defer_v1[]))[1]"""

APPEND_AND_NOTIFY = """
new AS MATERIALIZED (
    SELECT nextval('reviews_event_id_seq') AS id, * FROM jsonb_to_recordset(%s::jsonb) AS (
        thread uuid, number int, type text, at timestamptz, actor text, review uuid,
        content_digest text, hash text, salt text, data text, tells_of text)
), events AS (
    INSERT INTO reviews_event (id, thread_id, number, type, at, actor, review_id, content_digest, hash)
    SELECT id, thread, number, type, at, actor, review, content_digest, hash FROM new
), contents AS (
    INSERT INTO reviews_eventcontent (event_id, salt, data) SELECT id, salt, data FROM new
), unsealed AS (
    INSERT INTO reviews_unsealed (event_id) SELECT id FROM new
), deliveries AS (
    INSERT INTO reviews_delivery (event_id, channel, address)
    SELECT new.id, 'webhook', s.id::text FROM reviews_subscription s, new
    WHERE s.enabled AND s.events && ARRAY[type, split_part(type, '.', 1) || '.*']
        AND tells_of IS NOT NULL AND (s.pipelines = '{}' OR tells_of = ANY(s.pipelines))
    UNION ALL SELECT id, 'news', 'the next digest' FROM new WHERE type = ANY(%s::text[])
)
SELECT pg_notify(%s, batch::text) FROM json_array_elements(%s::json) AS batch
"""


class Change:
    def __init__(self) -> None:
        self.now = timezone.now()
        self.threads: dict[UUID, Thread] = {}
        self.policy_version: int | None = None
        """Read along with the first lock, which saves a query."""
        self.notices: list[notices.Notice] = []
        self._new_threads: set[UUID] = set()
        self._changed: dict[UUID, set[str]] = defaultdict(set)
        self._events: list[dict[str, Any]] = []
        self._site_chain: tuple[int, str] | None = None

    def lock(self, thread_id: UUID) -> Thread:
        """Lock a thread, and its root first: one lock for a whole family of branches leaves no order to get wrong."""
        if thread_id not in self.threads:
            self.lock_where(
                "id = ANY((SELECT ancestors[:1] || id FROM reviews_thread WHERE id = %s)::uuid[])", thread_id
            )
        if thread_id not in self.threads:
            raise NotFound("There is no such thread.")
        return self.threads[thread_id]

    def lock_where(self, condition: str, *params: Any) -> list[Thread]:
        query = f"""
            SELECT id, pipeline, status, requester_id, turn, job, attempts, more_work, chain_length, chain_head,
                   parent_id, ancestors, route, slot, position, erased_at,
                   (SELECT max(version) FROM reviews_policy) AS policy_version
            FROM reviews_thread WHERE {condition} ORDER BY cardinality(ancestors), id FOR NO KEY UPDATE"""
        found = [self.threads.setdefault(thread.pk, thread) for thread in prepared.select(Thread, query, params)]
        self.now = timezone.now()
        if found:
            self.policy_version = getattr(found[0], "policy_version", self.policy_version)
        return found

    def add(self, thread: Thread) -> None:
        self.threads[thread.pk] = thread
        self._new_threads.add(thread.pk)

    def update(self, thread: Thread, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(thread, name, value)
        self._changed[thread.pk].update(fields)

    def enqueue(self, thread: Thread, priority: int = RESUME) -> None:
        if thread.erased_at:
            raise ThreadBusy("This thread was erased, so it cannot run again. Start a new one.")
        arguments = orjson.dumps({"thread": thread.pk, "attempts": thread.attempts}).decode()
        self.update(thread, status=ThreadStatus.QUEUED, job=RawSQL(ENQUEUE, (ADVANCE, priority, arguments)))

    def wake(self, thread: Thread) -> None:
        """Have the thread look for work. A failed one waits for a person to retry it."""
        if thread.status == ThreadStatus.PAUSED:
            self.enqueue(thread)
        elif thread.status == ThreadStatus.RUNNING:
            self.update(thread, more_work=True)

    def announce(self, what: str, review: Review) -> None:
        self.notices.append(notices.of_review(what, review, self.threads[review.thread_id]))

    def record(self, type: EventType, about: Thread | Review | None, actor: Actor, /, **data: Any) -> None:
        """Chain an audit event. The thread that it is about must be locked."""
        review = about.pk if isinstance(about, Review) else None
        thread = self.threads[about.thread_id] if isinstance(about, Review) else about
        length, head = (thread.chain_length, thread.chain_head) if thread else self._site_chain_end()
        if thread and thread.erased_at:
            data = {}  # A late report or a comment must not bring content back.
        salt, text = secrets.token_hex(16), orjson.dumps(data | actor.via).decode()
        link: dict[str, Any] = {
            "thread": thread.pk if thread else None,
            "number": length + 1,
            "type": type.value,
            "at": chain.timestamp(self.now),
            "actor": actor.name,
            "review": review,
        }
        content = chain.content_digest(salt, text)
        head = chain.event_hash(head, content=content, **link)
        tells_of = thread.pipeline if thread and news.is_for_subscribers(type, thread) else None
        stored = {"content_digest": content, "hash": head, "salt": salt, "data": text, "tells_of": tells_of}
        self._events.append(link | stored)
        if thread:
            self.update(thread, chain_length=length + 1, chain_head=head)
        else:
            self._site_chain = (length + 1, head)

    def _site_chain_end(self) -> tuple[int, str]:
        if self._site_chain:
            return self._site_chain
        Lock.SITE_CHAIN.take()
        latest_first = Event.objects.filter(thread=None).order_by("-thread", "-number")
        return latest_first.values_list("number", "hash").first() or (0, "")

    def flush(self) -> None:
        writes = []
        for thread_id, fields in self._changed.items():
            thread = self.threads[thread_id]
            thread.updated_at = self.now
            is_new = thread_id in self._new_threads
            writes.append(prepared.inserting(thread) if is_new else prepared.updating(thread, fields | {"updated_at"}))
            self.notices.append(notices.of_thread(thread))
        if self._events or self.notices:
            # Most changes write one thread, whose row can go in the same round trip as the rest.
            sql, params = writes.pop() if writes else ("SELECT", [])
            for write in writes:
                prepared.execute(*write)
            batches = [self.notices[at : at + NOTICES_AT_ONCE] for at in range(0, len(self.notices), NOTICES_AT_ONCE)]
            params += [orjson.dumps(self._events).decode(), news.wanted_types()]
            params += [notices.CHANNEL, orjson.dumps(batches).decode()]
            prepared.execute(f"WITH thread_row AS ({sql}), {APPEND_AND_NOTIFY}", params)

    def log_events(self) -> None:
        for event in self._events if log.isEnabledFor(logging.INFO) else ():
            ids = {name: event[name] for name in ("thread", "review", "actor")}
            log.info(event["type"], extra={"ids": {"event": event["type"]} | ids})


@contextmanager
def changing() -> Iterator[Change]:
    with transaction.atomic():
        change = Change()
        yield change
        change.flush()
    change.log_events()
