import re
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from uuid import UUID

import orjson
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Body, Header, Query, Router

from reviews import prepared
from reviews.actions import decisions, threads
from reviews.actions.actor import Actor
from reviews.api import documents, schemas
from reviews.api.documents import Document
from reviews.client import types
from reviews.database import OUTAGES, in_database
from reviews.errors import NotFound
from reviews.live.layer import layer
from reviews.models import ACTIVE, Event, Review, Thread, User, load_review
from reviews.prepared import Given

Row = TypeVar("Row", bound=Model)

MAX_WAIT = 60
PLAIN_RETRY = schemas.Retry()

Prefer = Annotated[
    str,
    Header(alias="Prefer", description="`wait=N` holds the reply until the thread rests, for up to N seconds (60)."),
]
IdempotencyKey = Annotated[
    str,
    Header(alias="Idempotency-Key", description="Sent again, it gives 200 and the same thread."),
]
PROBLEMS = frozenset({400, 401, 403, 404, 409, 413, 422, 429, 503})

router = Router(by_alias=True)

_visible_thread = prepared.Query(
    lambda user: Thread.objects.visible_to(user).only("status", "chain_length").filter(pk=Given())
)
_shown_thread = prepared.Query(lambda: Thread.objects.shown().filter(pk=Given()))
_status_of = prepared.Query(lambda: Review.objects.defer(None).only("status").filter(pk=Given()))


class Call(HttpRequest):
    auth: Actor


def replies(schema: type, *statuses: int) -> dict[Any, type]:
    return {frozenset(statuses or [200]): schema, PROBLEMS: schemas.Problem}


def reply(document: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(orjson.dumps(document), "application/json", status)


@router.post("/threads", response=replies(types.Thread, 200, 201), tags=["Threads"])
async def start_thread(
    request: Call, body: schemas.Start, idempotency_key: IdempotencyKey = "", prefer: Prefer = ""
) -> HttpResponse:
    """Start a pipeline. With `Prefer: wait=N`, the reply holds its first reviews or its result."""
    thread, created = await in_database(
        threads.start, **dict(body), actor=request.auth, idempotency_key=idempotency_key
    )
    return reply(await _once_rested(request, thread, prefer, _thread), 201 if created else 200)


@router.get("/threads", response=replies(schemas.Threads), tags=["Threads"])
async def list_threads(request: Call, filters: Query[schemas.ThreadFilters]) -> HttpResponse:
    """The threads that this account may see, newest first. Pass `next` as `cursor` for the next page."""

    def read(user: User) -> Document:
        rows = _narrow(Thread.objects.visible_to(user).shown(), filters, thread="pk")
        rows = rows.matching(filters.q, user) if filters.q else rows
        return _page(rows, filters, lambda page: documents.threads(page, user))

    return reply(await in_database(read, _user(request)))


@router.get("/threads/{id}", response=replies(types.Thread), tags=["Threads"])
async def get_thread(request: Call, id: UUID, prefer: Prefer = "") -> HttpResponse:
    """One thread, with its open reviews and those of its branches."""
    for thread in await in_database(_visible_thread, id, _user(request)):
        return reply(await _once_rested(request, thread, prefer, _thread))
    raise NotFound("There is no such thread.")


@router.post("/threads/{id}/input", response=replies(types.Thread), tags=["Threads"])
async def give_next_turn(request: Call, id: UUID, body: schemas.NextTurn, prefer: Prefer = "") -> HttpResponse:
    """Give new input to a completed, rejected or cancelled thread. Its pending work never runs."""
    thread = await in_database(threads.next_turn, id, body.input, actor=request.auth)
    return reply(await _once_rested(request, thread, prefer, _thread))


@router.post("/threads/{id}/cancel", response=replies(types.Thread), tags=["Threads"])
async def cancel_thread(request: Call, id: UUID) -> HttpResponse:
    """Stop a thread and its branches, and withdraw their reviews."""
    thread = await in_database(threads.cancel, id, actor=request.auth)
    return reply(await _once_rested(request, thread, "", _thread))


@router.post("/threads/{id}/retry", response=replies(types.Thread), tags=["Threads"])
async def retry_thread(
    request: Call, id: UUID, body: Body[schemas.Retry] = PLAIN_RETRY, prefer: Prefer = ""
) -> HttpResponse:
    """Have a failed thread go on, with the same answers or by asking again."""
    thread = await in_database(threads.retry, id, actor=request.auth, ask_again=body.ask_again)
    return reply(await _once_rested(request, thread, prefer, _thread))


@router.get("/reviews", response=replies(schemas.Reviews), tags=["Reviews"])
async def list_reviews(request: Call, filters: Query[schemas.ReviewFilters]) -> HttpResponse:
    """The reviews that this account may see, newest first. `status=open` gives the inbox."""

    def read(user: User) -> Document:
        rows = _narrow(Review.objects.visible_to(user), filters, key="root__key", thread=None)
        if filters.thread:
            thread = Thread.objects.light().filter(pk=filters.thread).first()
            rows = rows.within(thread) if thread else rows.none()
        return _page(rows.matching(filters.q) if filters.q else rows, filters, documents.reviews)

    return reply(await in_database(read, _user(request)))


@router.get("/reviews/{id}", response=replies(types.Review), tags=["Reviews"])
async def get_review(request: Call, id: UUID) -> HttpResponse:
    """One review: what is asked, the digest that a decision must name, and the decisions so far."""
    return reply(await in_database(lambda: documents.reviews([load_review(id, _user(request))])[0]))


@router.post("/reviews/{id}/decisions", response=replies(schemas.Decided, 201), tags=["Reviews"])
async def decide_review(request: Call, id: UUID, body: schemas.Decide, prefer: Prefer = "") -> HttpResponse:
    """Approve, reject or answer. It needs a token that was made with `--decide`."""
    sent: Any = body.model_dump(exclude_unset=True) | {"comment": body.comment or ""}
    review = await in_database(decisions.decide, id, **sent, actor=request.auth)

    def read(thread: Thread, user: User) -> Document:
        review.status = _status_of(review.pk)[0].status
        return {"review": documents.reviews([review])[0], "thread": _thread(thread, user)}

    return reply(await _once_rested(request, review.thread, prefer, read), 201)


@router.get("/audit", response=replies(schemas.Events), tags=["Audit"])
async def list_events(request: Call, filters: Query[schemas.EventFilters]) -> HttpResponse:
    """Audit events, oldest first. For a file that verifies offline, use `hitl audit export`."""

    def read(user: User) -> Document:
        rows = Event.objects.visible_to(user).select_related("content")
        rows = _narrow(
            rows, filters, status="thread__status", pipeline="thread__pipeline", key="thread__key", type="type"
        )
        return _page(rows.matching(filters.q) if filters.q else rows, filters, documents.events, oldest_first=True)

    return reply(await in_database(read, _user(request)))


async def _once_rested(
    request: Call, thread: Thread, prefer: str, describe: Callable[[Thread, User], Document]
) -> Document:
    """Describe the thread as it is now or, if the caller will wait, once it is neither queued nor running."""
    asked = re.search(r'\bwait\s*=\s*"?(\d{1,9})', prefer, re.IGNORECASE)
    deadline = time.monotonic() + (min(int(asked[1]), MAX_WAIT) if asked else 0)

    def read(final: bool) -> tuple[Thread, Document | None]:
        (fresh,) = _shown_thread(thread.pk)
        return fresh, describe(fresh, _user(request)) if final or fresh.status not in ACTIVE else None

    while True:
        if thread.status in ACTIVE and (left := deadline - time.monotonic()) > 0:
            await layer().rest(thread.pk, thread.chain_length, left)
        final = time.monotonic() >= deadline or layer().is_stopping
        try:
            thread, document = await in_database(read, final)
        except OUTAGES:
            if final:
                raise
        else:
            if document is not None:
                return document


def _user(request: Call) -> User:
    assert request.auth.user
    return request.auth.user


def _thread(thread: Thread, user: User) -> Document:
    return documents.threads([thread], user)[0]


def _narrow(rows: Any, filters: schemas.Filters, **columns: str | None) -> Any:
    columns = {name: name for name in ("status", "pipeline", "thread", "key")} | columns
    return rows.filter(
        **{column: value for name, column in columns.items() if column and (value := getattr(filters, name))}
    )


def _page(
    rows: QuerySet[Row], filters: Any, describe: Callable[[list[Row]], list[Document]], *, oldest_first: bool = False
) -> Document:
    if filters.cursor is not None:
        rows = rows.filter(pk__gt=filters.cursor) if oldest_first else rows.filter(pk__lt=filters.cursor)
    found = list(rows.order_by("pk" if oldest_first else "-pk")[: filters.limit + 1])
    page = found[: filters.limit]
    return {"items": describe(page), "next": str(page[-1].pk) if len(found) > len(page) else None}
