"""A worker's bookkeeping: taking a thread, reporting what its graph did, and recovering from a worker's death."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import connection

from reviews import prepared
from reviews.actions.actor import WORKER
from reviews.actions.change import ADVANCE, Change, changing
from reviews.actions.opening import open_reviews
from reviews.actions.stopping import wake_parent_if_last, withdraw
from reviews.actions.threads import launch
from reviews.audit.vocabulary import EventType
from reviews.database import WORKER_IS_ALIVE, WORKER_SESSION
from reviews.models import FINISHED, Review, ReviewStatus, Thread, ThreadStatus, rules_of

MAX_ATTEMPTS = 5


@dataclass
class Report:
    """What a run did since its last report."""

    taken: dict[Review, dict[str, Any]] = field(default_factory=dict)
    """The reviews whose answers the graph took, each with details for the audit."""
    withdrawn: dict[Review, str] = field(default_factory=dict)
    released: set[Review] = field(default_factory=set)
    """The reviews that the graph is past for good."""
    opened: list[Review] = field(default_factory=list)
    branches: list[Thread] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    input: Any = field(default=None, compare=False)
    """The thread's, for the policy."""
    outcome: dict[str, Any] | None = None
    """The thread's new fields, its status among them, once the run has ended."""


def begin(thread_id: UUID, job: int) -> tuple[Thread, list[Review]] | None:
    """The thread and the reviews that its graph may come to, unless it is held or has passed to another job."""
    # No wait for the disk: if a crash undoes this, it undoes the run's first checkpoint too.
    taken = prepared.select(
        Thread,
        """UPDATE reviews_thread SET status = 'running', attempts = attempts + 1, more_work = false
           WHERE id = %s AND job = %s AND status = 'queued' AND pipeline NOT IN (SELECT pipeline FROM reviews_hold)
           RETURNING id, pipeline, input, private, breakpoints, resume_data, turn, job, attempts, chain_length,
                     requester_id, requested_by, parent_id, ancestors, route, seed,
                     set_config('synchronous_commit', 'off', true)""",
        [thread_id, job],
    )
    if not taken:
        return None
    thread = taken[0]
    if is_new(thread):
        return thread, []
    standing = prepared.select(
        Review,
        """SELECT id, thread_id, status, queue, node, format, digest, slot, position, reply, stored_terms
           FROM reviews_review WHERE thread_id = %s AND binding""",
        [thread_id],
    )
    for review in standing:
        review.rules = rules_of(review.terms.policy_version)  # The engine cannot query when it needs them.
    return thread, standing


def is_new(thread: Thread) -> bool:
    """Whether nothing has happened to a thread but its start, so that it can have no checkpoint and no review."""
    return thread.chain_length == 1


def report(thread_id: UUID, job: int | None, news: Report) -> bool:
    """Store a run's news. False if the thread is no longer this job's, which must then stop."""
    with changing() as change:
        thread = change.lock(thread_id)
        ours = thread.job == job and thread.status == ThreadStatus.RUNNING
        _apply(change, news, ours)
        if news.steps:
            change.record(EventType.THREAD_ADVANCED, thread, WORKER, steps=news.steps)
        if not ours:
            return False
        for review, reason in news.withdrawn.items():
            withdraw(change, thread.reviews.light().filter(pk=review.pk), reason, WORKER)
        open_reviews(change, thread, news.opened, news.input)
        if thread.status in FINISHED:  # A rule rejected one of them.
            change.update(
                thread, **{name: value for name, value in (news.outcome or {}).items() if name in ("state", "step")}
            )
            return False
        for branch in news.branches:
            launch(change, branch, WORKER, parent=thread.pk)
            change.update(thread, has_branches=True)
        if news.outcome:
            _settle(change, thread, news.outcome)
        else:
            change.update(thread, status=ThreadStatus.RUNNING)
    return True


def _apply(change: Change, news: Report, ours: bool) -> None:
    taken = list(news.taken)
    if not ours and taken:
        # A cancel withdraws a decision that the graph may have taken a moment before. The record must say that it did.
        late = Review.objects.filter(pk__in=[each.pk for each in taken], binding=False, replaced_by=None)
        taken = list(late.filter(status=ReviewStatus.WITHDRAWN).light())
    for review in taken:
        change.record(EventType.REVIEW_APPLIED, review, WORKER, **news.taken[review])
        change.announce("updated", review)
    released = news.released if ours else set()
    if taken or released:
        prepared.execute(
            """UPDATE reviews_review SET binding = binding AND id <> ALL(%(released)s::uuid[]),
                   status = CASE WHEN id = ANY(%(taken)s::uuid[]) THEN 'applied' ELSE status END
               WHERE id = ANY(%(taken)s::uuid[] || %(released)s::uuid[])""",
            {"taken": [each.pk for each in taken], "released": [each.pk for each in released]},
        )


def _settle(change: Change, thread: Thread, outcome: dict[str, Any]) -> None:
    change.update(thread, **outcome, job=None, attempts=0)
    if thread.status == ThreadStatus.QUEUED or (thread.status == ThreadStatus.PAUSED and thread.more_work):
        change.record(EventType.THREAD_REQUEUED, thread, WORKER)
        change.enqueue(thread)
    elif thread.status == ThreadStatus.FAILED:
        change.record(EventType.THREAD_FAILED, thread, WORKER, error=thread.error, node=outcome.get("error_node"))
    else:
        change.update(thread, resume_data=None)
        change.record(EventType(f"thread.{thread.status}"), thread, WORKER)
        if thread.status == ThreadStatus.COMPLETED:
            wake_parent_if_last(change, thread)


def recover() -> None:
    """Give a job to each thread that lost its own: to a worker that died or fell silent, or to a hold."""
    with connection.cursor() as cursor:
        # Ending a silent worker's session frees its locks, and stops it from writing a checkpoint if it wakes.
        cursor.execute(
            f"""WITH gone AS (
                   DELETE FROM procrastinate_workers WHERE id IN (
                       SELECT id FROM procrastinate_workers WHERE NOT ({WORKER_IS_ALIVE}) FOR UPDATE SKIP LOCKED)
                   RETURNING id)
               SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN gone ON {WORKER_SESSION}"""
        )
        cursor.execute(
            "DELETE FROM procrastinate_jobs WHERE status = 'doing' AND worker_id IS NULL AND task_name = %s", [ADVANCE]
        )
        cursor.execute(
            """SELECT id, job FROM reviews_thread WHERE status IN ('queued', 'running')
               AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE procrastinate_jobs.id = job)
               AND (status = 'running' OR pipeline NOT IN (SELECT pipeline FROM reviews_hold))"""
        )
        orphans = cursor.fetchall()
    for thread_id, job in orphans:
        with changing() as change:
            thread = change.lock(thread_id)
            if thread.job != job:
                continue
            if thread.status == ThreadStatus.QUEUED:
                change.enqueue(thread)
            elif thread.attempts < MAX_ATTEMPTS:
                change.record(EventType.THREAD_RECOVERED, thread, WORKER, attempts=thread.attempts)
                change.enqueue(thread)
            else:
                error = (
                    f"Its worker died or lost the database {MAX_ATTEMPTS} times in a row while running it. "
                    "Look for a node that crashes the process or uses up its memory, then retry."
                )
                _settle(change, thread, {"status": ThreadStatus.FAILED, "error": error})


def branches_of(thread_id: UUID, slot: str) -> list[tuple[str | None, bytes | None]] | None:
    """The names and outputs of a task's branches, with no output for a stopped one. None while any is unfinished."""
    branches = Thread.objects.filter(parent=thread_id, slot=slot).order_by("position")
    if branches.exclude(status__in=FINISHED).exists():
        return None
    return [
        (route[-1][1], bytes(result) if result else None) for route, result in branches.values_list("route", "result")
    ]
