"""Audit events, as the entries of a timeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Prefetch
from django.utils.text import capfirst

from reviews.audit.vocabulary import EventType
from reviews.models import Event, EventContent, Review
from reviews.web.http import first_page
from reviews.web.rendering.shapes import MIDDLEWARE_NODE
from reviews.web.rendering.values import Renderer
from reviews.web.tags import tone, who
from reviews.web.verdicts import past_tense
from reviews.web.votes import load_votes

WORDS: dict[str, str] = {
    EventType.THREAD_STARTED: "started the thread",
    EventType.THREAD_CONTINUED: "gave it a next turn",
    EventType.THREAD_RETRIED: "retried",
    EventType.THREAD_RECOVERED: "taken over from a worker that died",
    EventType.THREAD_CANCELLED: "cancelled the thread",
    EventType.THREAD_REJECTED: "stopped the thread",
    EventType.THREAD_PRUNED: "its checkpoints were pruned",
    EventType.THREAD_ERASED: "erased the thread's content",
    EventType.REVIEW_OPENED: "asked",
    EventType.REVIEW_APPLIED: "the graph took the answer to",
    EventType.REVIEW_COMMENTED: "commented on",
    EventType.REVIEW_OVERDUE: "the due time passed for",
    EventType.REVIEW_EXPIRED: "time ran out for",
}
DECISIONS = (EventType.REVIEW_VOTED, EventType.REVIEW_DECIDED)
EVENTS_AT_ONCE = 100
VALUES_PER_EVENT = 80


@dataclass
class Entry:
    at: datetime | str
    words: str = ""
    actor: str = ""
    tone: str = "neutral"
    review: Review | None = None
    sequel: str = ""
    """The words after the review's name."""
    is_decision: bool = False
    node: str = ""
    quote: str = ""
    detail: str = ""
    detail_name: str = ""


def latest(events: Any) -> tuple[list[Event], bool]:
    """The last of these events, oldest first, and whether there are earlier ones."""
    # The content of an opening is the whole payload, of which a timeline shows nothing.
    contents = Prefetch("content", EventContent.objects.exclude(event__type=EventType.REVIEW_OPENED))
    events = events.prefetch_related(contents, Prefetch("review", Review.objects.light()))
    found, has_earlier = first_page(events.order_by("-pk"), EVENTS_AT_ONCE)
    load_votes({each.review for each in found if each.review})
    return found[::-1], has_earlier


def entries(events: list[Event]) -> Iterator[Entry]:
    for event in events:
        data, renderer = event.data or {}, Renderer(f"/values/event/{event.pk}/", budget=VALUES_PER_EVENT)
        if event.type == EventType.THREAD_ADVANCED:
            for index, step in enumerate(data.get("steps", [])):
                # The middleware's update is its own bookkeeping of the decision.
                is_news = step["update"] and not step["node"].endswith(MIDDLEWARE_NODE)
                update = renderer.render(step["update"], ("steps", index, "update")) if is_news else ""
                changed = f"Changed {', '.join(step['update'] or ())}"
                yield Entry(step["at"], "ran", tone="step", node=step["node"], detail=update, detail_name=changed)
        elif event.type != EventType.THREAD_REQUEUED:
            yield _entry(event, data, renderer)


def _entry(event: Event, data: dict[str, Any], renderer: Renderer) -> Entry:
    word = event.type.partition(".")[2]
    entry = Entry(event.at, WORDS.get(event.type, word), tone=tone(word), review=event.review)
    entry.actor = "" if event.actor in ("system:worker", "system:deadline") else event.actor
    if who(event.actor) != event.actor:
        entry.actor = capfirst(who(event.actor))
    entry.quote = data.get("comment") or data.get("error") or data.get("reason") or ""
    if event.type == EventType.DECISION_REFUSED:
        return Entry(event.at, "was refused a decision on", event.actor, review=event.review)
    if event.review and "verdict" in data:
        did = past_tense(data["verdict"], event.review.kind, data.get("value"))
        verb, _, entry.sequel = did.partition(" ")
        entry.words, entry.tone, entry.is_decision = (
            ("automatically " if ":" in event.actor else "") + verb,
            tone(did),
            True,
        )
        if event.type == EventType.REVIEW_VOTED:
            entry.sequel += " ({given} of {needed})".format(**data["approvals"])
    elif data.get("escalated_from"):
        entry.words, entry.tone = "escalated", "warn"
        entry.sequel = f"from {data['escalated_from']} to {data['queue']}, as it was overdue"
    elif event.type == EventType.REVIEW_WITHDRAWN:
        entry.actor = ""
    elif data.get("holder", event.actor) != event.actor:
        entry.words = f"handed {data['holder']}"
    elif data.get("previous") not in (None, event.actor):
        entry.words = f"took from {data['previous']}"
    elif data.get("ask_again"):
        entry.words = "had the question asked again"
    if key := "value" if data.get("verdict") == "answer" else "input" if "input" in data else "":
        entry.detail, entry.detail_name = renderer.render(data[key], (key,)), "Answer" if key == "value" else "Input"
    return entry
