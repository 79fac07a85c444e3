"""Rows as the API returns them, in a number of queries that does not grow with the page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import F

from reviews.models import FINISHED, Decision, Event, Priority, Review, Thread, User
from reviews.prepared import AnyOf, Given, Query

Document = dict[str, Any]

_open_under = Query(
    lambda user: Review.objects.visible_to(user).open().filter(AnyOf(F("root"), Given())).order_by("pk")
)
_decisions_of = Query(lambda: Decision.objects.filter(AnyOf(F("review"), Given())))


def threads(rows: Sequence[Thread], user: User) -> list[Document]:
    branches: dict[UUID | None, list[UUID]] = defaultdict(list)
    if parents := [row.pk for row in rows if row.has_branches]:
        for parent, branch in Thread.objects.filter(parent__in=parents).order_by("pk").values_list("parent", "pk"):
            branches[parent].append(branch)
    waiting: dict[UUID, list[Document]] = defaultdict(list)
    if roots := {row.root_id for row in rows if row.status not in FINISHED}:
        found = _open_under(list(roots), user)
        of_branches = [review.thread_id for review in found if review.thread_id != review.root_id]
        ancestors = (
            dict(Thread.objects.filter(pk__in=of_branches).values_list("pk", "ancestors")) if of_branches else {}
        )
        for document in reviews(found):
            for owner in (document["thread"], *ancestors.get(document["thread"], ())):
                waiting[owner].append(document)
    return [
        {
            "id": row.pk,
            "key": row.key,
            "pipeline": row.pipeline,
            "status": row.status,
            "input": row.input,
            "state": row.state,
            "next": row.next,
            "step": row.step,
            "error": row.error,
            "reviews": waiting[row.pk],
            "parent": row.parent_id,
            "branches": branches[row.pk],
            "url": settings.SITE_URL + row.get_absolute_url(),
            "created_at": row.created_at,
        }
        for row in rows
    ]


def reviews(rows: Sequence[Review]) -> list[Document]:
    decisions: dict[UUID, list[Decision]] = defaultdict(list)
    if voted := [row.pk for row in rows if row.may_have_decisions]:
        for decision in _decisions_of(voted):
            decisions[decision.review_id].append(decision)
    return [_review(row, decisions[row.pk]) for row in rows]


def _review(row: Review, decisions: list[Decision]) -> Document:
    return {
        "id": row.pk,
        "thread": row.thread_id,
        "pipeline": row.pipeline,
        "node": row.node,
        "kind": row.kind,
        "title": row.title,
        "payload": row.payload,
        "inputs": getattr(row.pause, "inputs", []),
        "schema": row.pause.schema,
        "digest": row.digest,
        "verdicts": row.pause.verdicts,
        "status": row.status,
        "queue": row.queue,
        "priority": Priority(row.priority).label,
        "due_at": row.due_at,
        "expires_at": row.expires_at,
        "rule": row.terms.rule,
        "doubts": row.terms.doubts,
        "approvals": {"needed": row.approvals_needed, "given": row.approvals_given},
        "decisions": [
            {"by": each.by, "verdict": each.verdict, "value": each.value, "comment": each.comment, "at": each.at}
            for each in decisions
        ],
        "replaces": row.replaces_id,
        "note": row.note,
        "repeats": row.repeats,
        "url": settings.SITE_URL + row.get_absolute_url(),
        "created_at": row.created_at,
    }


def events(rows: Sequence[Event]) -> list[Document]:
    return [
        {
            "id": str(row.pk),
            "type": row.type,
            "at": row.at,
            "actor": row.actor,
            "thread": row.thread_id,
            "review": row.review_id,
            "data": row.data,
        }
        for row in rows
    ]
