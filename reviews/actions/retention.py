"""Letting go of what finished threads hold. Nothing here happens unless an admin asks."""

from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet

from reviews import jsondata
from reviews.actions.actor import Actor, require_admin
from reviews.actions.change import Change, changing
from reviews.audit import seals
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid, ThreadBusy
from reviews.formats.question import Question
from reviews.models import FINISHED, Decision, Delivery, Event, EventContent, Receipt, Review, Thread

# The digests go too: unsalted, they would confirm a guess at the content.
ERASED_THREAD = {
    **dict.fromkeys(("key", "input", "state", "error", "private", "resume_data", "seed", "result")),
    **dict.fromkeys(("traceback", "requested_by", "request_digest"), ""),
}
# As a plain question, since that is the one format which can describe a null payload.
ERASED_REVIEW = {
    **dict.fromkeys(("payload", "declared", "reply", "stored_terms")),
    **dict.fromkeys(("digest", "words", "note"), ""),
    "title": "Erased",
    "format": Question.name,
}


def request_pruning(threads: QuerySet[Thread], *, actor: Actor) -> int:
    """Mark those that are finished, and have run since they were last pruned. Returns how many."""
    require_admin(actor)
    with changing() as change:
        prunable = threads.filter(status__in=FINISHED, erased_at=None, pruned_turn__lt=F("turn"))
        if count := prunable.update(prune_wanted=True):
            change.record(EventType.PRUNING_REQUESTED, None, actor, threads=count)
    return count


@transaction.atomic
def erase(thread_id: UUID, *, actor: Actor, reason: str = "") -> None:
    """Remove the content of a thread and its branches for good. Who did what, and when, stays in the chain."""
    require_admin(actor)
    jsondata.check(reason, ("reason",))
    with changing() as change:
        family = _lock_family(change, thread_id)
        ids = [each.pk for each in family]
        Thread.objects.filter(pk__in=ids).update(**ERASED_THREAD, erased_at=change.now)
        Review.objects.filter(thread__in=ids).update(**ERASED_REVIEW)
        Decision.objects.filter(review__thread__in=ids).update(value=None, comment="", ignore=[], agreement="")
        Receipt.objects.filter(thread__in=ids).update(sender_id="")
        events = Event.objects.filter(thread__in=ids)
        Delivery.objects.filter(event__in=events).delete()
        EventContent.objects.filter(event__in=events).delete()
        with connection.cursor() as cursor:
            for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
                cursor.execute(f"DELETE FROM {table} WHERE thread_id = ANY(%s)", [list(map(str, ids))])
        for each in family:
            change.record(EventType.THREAD_ERASED, each, actor, reason=reason)
    # In the same transaction, so that no export finds the content gone and the erasure unsealed.
    seals.seal_all()


def _lock_family(change: Change, thread_id: UUID) -> list[Thread]:
    root = change.lock(thread_id)
    if root.parent_id:
        raise Invalid(f"A branch shares its content with its parent. Erase the thread {root.root_id}.")
    if root.erased_at:
        raise ThreadBusy("This thread is erased already.")
    if root.status not in FINISHED:
        raise ThreadBusy(f"This thread is {root.status}. Cancel it first.")
    family, generation = [root], [root]
    while generation := change.lock_where("parent_id = ANY(%s)", [each.pk for each in generation]):
        family += generation
    with connection.cursor() as cursor:
        # A cancelled run may still be writing its last checkpoint.
        cursor.execute(
            "SELECT FROM procrastinate_jobs WHERE status = 'doing' AND args->>'thread' = ANY(%s)",
            [[str(each.pk) for each in family]],
        )
        if cursor.rowcount:
            raise ThreadBusy("A worker is still winding this thread down. Try again in a moment.")
    return family
