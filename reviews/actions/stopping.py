"""Ending threads and reviews early, as part of a larger change."""

from collections.abc import Iterable

from django.db import connection

from reviews.actions.actor import Actor
from reviews.actions.change import Change
from reviews.audit.vocabulary import EventType
from reviews.models import FINISHED, Review, ReviewStatus, Thread, ThreadStatus


def withdraw(change: Change, reviews: Iterable[Review], reason: str, actor: Actor, *, binding: bool = False) -> None:
    for review in reviews:
        what = "closed" if review.is_open else "updated"
        review.status, review.binding, review.closed_at = (
            ReviewStatus.WITHDRAWN,
            binding,
            review.closed_at or change.now,
        )
        review.save(update_fields=["status", "binding", "closed_at"])
        change.record(EventType.REVIEW_WITHDRAWN, review, actor, reason=reason)
        change.announce(what, review)


def stop(change: Change, thread: Thread, status: ThreadStatus, actor: Actor) -> None:
    """End a thread, its branches, and every ancestor whose join cannot do without it."""
    line = [thread]
    while line[-1].parent_id and not line[-1].is_item:
        line.append(change.lock(line[-1].parent_id))
    ended, generation = [line[-1]], [line[-1]]
    while generation := change.lock_where(
        "parent_id = ANY(%s) AND status <> ALL(%s)", [each.pk for each in generation], list(map(str, FINISHED))
    ):
        ended += generation

    standing = Review.objects.filter(thread__in=ended, binding=True)
    undone = standing.filter(status__in=[ReviewStatus.OPEN, ReviewStatus.DECIDED])
    withdraw(change, undone.light(), f"{actor.name} {status} its thread.", actor)
    standing.update(binding=False)
    with connection.cursor() as cursor:
        # A job that has not begun needs nothing: it will find that the thread is no longer its own.
        cursor.execute(
            "UPDATE procrastinate_jobs SET abort_requested = true WHERE id = ANY(%s::bigint[]) AND status = 'doing'",
            [[each.job for each in ended if isinstance(each.job, int)]],
        )
    for each in ended:
        change.update(each, status=status if each in line else ThreadStatus.CANCELLED, job=None, next=[])
        change.record(EventType(f"thread.{each.status}"), each, actor, **({} if each is thread else {"by": thread.pk}))
    wake_parent_if_last(change, line[-1])


def wake_parent_if_last(change: Change, branch: Thread) -> None:
    if branch.parent_id:
        others = Thread.objects.filter(parent=branch.parent_id, slot=branch.slot).exclude(pk=branch.pk)
        if not others.exclude(status__in=FINISHED).exists():
            change.wake(change.lock(branch.parent_id))
