"""One review's whole story. It is read from the sealed events, and not from the rows that the console works with."""

import json
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from reviews import jsondata
from reviews.actions.decisions import PAST_TENSE
from reviews.audit import seals, stored
from reviews.audit.verify import Broken
from reviews.audit.vocabulary import EventType
from reviews.formats import FORMATS, recognise
from reviews.models import Event, Review, Verdict
from reviews.web.audit.access import for_auditors
from reviews.web.rendering.changes import before_and_after

MOST_EVENTS = 200
DECISIONS = (EventType.REVIEW_VOTED, EventType.REVIEW_DECIDED)

Rows = list[tuple[str, ...]]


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
    started = chain.filter(type=EventType.THREAD_STARTED).first()
    record = sorted(filter(None, [started, *own, *afterwards]), key=lambda event: event.number)
    proofs = [_proof(each) for each in record]
    context = {
        "review": review,
        "started": started,
        "opened": opened,
        "seen": _leaves(seen["payload"]) if seen else None,
        "declared": seen.get("declared") and _text(seen["declared"], indent=2),
        "decisions": [_decision(each, before, seen) for before, each in pairwise([None, *votes])],
        "tightened": next(
            (each.data for each in votes[::-1] if (each.data or seen).get("rule") != seen.get("rule")), None
        ),
        "overdue": [each for each in own if each.type == EventType.REVIEW_OVERDUE],
        "applied": applied,
        "drift": _changes(seen["payload"], applied.data["payload"])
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


def _decision(event: Any, before: Event | None, seen: dict[str, Any]) -> dict[str, Any]:
    data = event.data or {}
    is_answer = data.get("verdict") == Verdict.ANSWER
    earlier = (before and before.data) or {}
    is_same = is_answer and earlier.get("verdict") == Verdict.ANSWER and not _changes(earlier["value"], data["value"])
    return {
        "event": event,
        "seconds": before.actor if before and is_same else None,
        "did": PAST_TENSE.get(data.get("verdict", ""), "decided"),
        "changes": _edits(seen, data["value"]) if is_answer and seen else [],
        "sends": _leaves(data["sends"]) if "sends" in data else None,
        "answer": _leaves(data["value"])
        if is_answer and "sends" not in data and seen.get("kind") == "question"
        else None,
    }


def _edits(seen: dict[str, Any], value: Any) -> Rows:
    """How an answer differs from what approving would have let through. A plain question proposes nothing."""
    if seen["kind"] == "question":
        return []
    format = FORMATS.get(seen["kind"]) or recognise(seen["payload"])
    return _changes(*before_and_after(format(seen["payload"], seen["declared"]), value))


def _changes(before: Any, after: Any) -> Rows:
    return [
        (jsondata.dotted(each.path), _text(each.before), _text(each.after))
        for each in jsondata.differences(before, after)
    ]


def _steps(event: Event) -> list[tuple[str, Rows]]:
    return [
        (step["node"], _leaves(step["update"]) if step["update"] else [])
        for step in (event.data or {}).get("steps", ())
    ]


def _leaves(value: Any) -> Rows:
    return [(jsondata.dotted(path), _text(leaf)) for path, leaf in jsondata.leaves(value)]


def _text(value: Any, indent: int | None = None) -> str:
    """As JSON, so that "1" and 1 differ, and with the characters that cannot be seen spelled out."""
    if value is jsondata.ABSENT:
        return "(absent)"
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)
