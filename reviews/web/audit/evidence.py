"""One review's whole story. It is read from the sealed events, and not from the rows that the console works with."""

import json
from collections.abc import Iterator
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import get_text_list

from reviews import jsondata
from reviews.audit import seals, stored
from reviews.audit.verify import Broken
from reviews.audit.vocabulary import EventType
from reviews.formats import FORMATS, recognise
from reviews.models import Event, Review, Verdict
from reviews.web.audit.access import for_auditors
from reviews.web.history import DECISIONS
from reviews.web.rendering import proposals
from reviews.web.rendering.changes import changes, edits
from reviews.web.rendering.shapes import MIDDLEWARE_NODE
from reviews.web.rendering.values import Renderer
from reviews.web.tags import who
from reviews.web.verdicts import past_tense

MOST_EVENTS = 200
MOST_BYTES_UNASKED = 100_000

Rows = Iterator[tuple[str, str]]


@for_auditors
def evidence(request: HttpRequest, id: UUID) -> HttpResponse:
    review = get_object_or_404(Review.objects.light().select_related("thread"), pk=id)
    chain = review.thread.events.select_related("content").order_by("number")
    own = list(chain.filter(review=review).exclude(type=EventType.DECISION_REFUSED))
    own += chain.filter(review=review, type=EventType.DECISION_REFUSED)[:MOST_EVENTS]
    opened = next((each for each in own if each.type == EventType.REVIEW_OPENED), None)
    seen = (opened and opened.data) or {}
    decided = [each for each in own if each.type == EventType.REVIEW_DECIDED]
    votes = [each for each in own if each.type in DECISIONS]
    applied = next((each for each in own if each.type == EventType.REVIEW_APPLIED), None)
    later = chain.filter(Q(type__startswith="thread.") | Q(type=EventType.REVIEW_OPENED))
    afterwards = list(later.filter(number__gt=decided[-1].number)[:MOST_EVENTS]) if decided else []
    started = Event.objects.filter(thread=review.root_id, type=EventType.THREAD_STARTED).first()
    record = sorted(filter(None, [started, *own, *afterwards]), key=lambda event: event.pk)
    asked = _as_asked(seen) if seen else None
    # Every link to a further part leads to the whole page, since the parts of other pages come from unsealed rows.
    is_whole = "at" in request.GET or sum(len(orjson.dumps(each.data)) for each in own) <= MOST_BYTES_UNASKED
    source = None if is_whole else request.path
    decisions = [_decision(each, before, asked) for before, each in zip([None, *votes], votes, strict=False)]
    closing = decisions[-1] if decided else None
    is_edited = closing and closing["changes"] and seen["kind"] != "question"
    proofs = [_proof(each) for each in record]
    context = {
        "review": review,
        "started": started,
        "opened": opened,
        "closing": closing,
        "deciders": _deciders(decisions),
        "edited": proposals.edited_cards(asked.pause, decided[-1].data["value"], source) if asked and is_edited else [],
        "is_whole": is_whole,
        "cards": proposals.cards(asked, source=source) if asked else [],
        "seen": _leaves(seen["payload"]) if seen else None,
        "declared": seen.get("declared") and _text(seen["declared"], indent=2),
        "decisions": decisions,
        "tightened": next(
            (each.data for each in votes[::-1] if (each.data or seen).get("rule") != seen.get("rule")), None
        ),
        "overdue": [each for each in own if each.type == EventType.REVIEW_OVERDUE],
        "applied": applied,
        "drift": changes(seen["payload"], applied.data["payload"])
        if applied and "payload" in (applied.data or {})
        else [],
        "afterwards": [(each, _steps(each)) for each in afterwards],
        "is_shortened": len(afterwards) == MOST_EVENTS,
        "proofs": proofs,
        "faults": [each["fault"] for each in proofs if "fault" in each],
        "key": seals.public_key(),
    }
    return render(request, "audit/evidence.html", context)


def _proof(event: Event) -> dict[str, Any]:
    try:
        return {"event": event, "seal": stored.seal_of(event)}
    except Broken as fault:
        return {"event": event, "fault": str(fault)}


def _as_asked(seen: dict[str, Any]) -> Review:
    """Never saved. It lets the inbox's rendering draw what the event holds."""
    format = FORMATS.get(seen["kind"]) or recognise(seen["payload"])
    return Review(format=format.name, **{name: seen[name] for name in ("node", "title", "payload", "declared")})


def _decision(event: Event, before: Event | None, asked: Review | None) -> dict[str, Any]:
    data, earlier = event.data or {}, (before and before.data) or {}
    is_same = bool(data and earlier) and not any(
        changes(earlier[key], data[key]) for key in ("verdict", "value", "ignore")
    )
    is_answer = data.get("verdict") == Verdict.ANSWER
    return {
        "event": event,
        "agrees": is_same,
        "seconds": before.actor if before and is_same and is_answer else None,
        "did": past_tense(data["verdict"], asked.kind, data["value"]) if data and asked else "decided",
        "changes": edits(asked.pause, data["value"]) if is_answer and asked else [],
        "sends": _leaves(data["sends"]) if "sends" in data else None,
    }


def _deciders(decisions: list[dict[str, Any]]) -> str:
    """Those who gave the last answer."""
    names: list[str] = []
    for each in decisions:
        names = [*(names if each["agrees"] else ()), who(each["event"].actor)]
    return get_text_list([*dict.fromkeys(names)], "and")


def _steps(event: Event) -> list[tuple[str, str, Rows | None]]:
    """The middleware's update repeats the calls as they were proposed, so drawing it would suggest that those ran."""
    return [
        (node, "" if node.endswith(MIDDLEWARE_NODE) else Renderer().state(update), _leaves(update))
        if update
        else (node, "", None)
        for node, update in ((step["node"], step["update"]) for step in (event.data or {}).get("steps", ()))
    ]


def _leaves(value: Any) -> Rows:
    return ((jsondata.dotted(path), _text(leaf)) for path, leaf in jsondata.leaves(value))


def _text(value: Any, indent: int | None = None) -> str:
    """As JSON, so that "1" and 1 differ, and with the characters that cannot be seen spelled out."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)
