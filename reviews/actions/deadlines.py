"""Firing deadlines. They are swept and not scheduled, so a restart loses none, and the row lock fires each once."""

from django.db.models import Q
from django.utils import timezone

from reviews.actions.actor import Actor
from reviews.actions.change import Change, changing
from reviews.actions.decisions import decide_by_rule
from reviews.audit.vocabulary import EventType
from reviews.models import Review, Verdict


def fire_deadlines() -> None:
    now = timezone.now()
    passed = Review.objects.open().filter(Q(due_at__lte=now, reminded=False) | Q(expires_at__lte=now))
    for review_id, thread_id in passed.values_list("pk", "thread"):
        with changing() as change:
            thread = change.lock(thread_id)
            # A reviewer, or another worker, may have got there between the sweep and the lock.
            for review in passed.filter(pk=review_id):
                review.thread = thread
                actor = Actor("system:deadline", via=review.rule_reference)
                if review.expires_at and review.expires_at <= now:
                    change.record(EventType.REVIEW_EXPIRED, review, actor)
                    decide_by_rule(change, review, Verdict.REJECT, actor, "Nobody decided in time.")
                else:
                    _remind(change, review, actor)


def _remind(change: Change, review: Review, actor: Actor) -> None:
    was, review.reminded = review.queue, True
    change.announce("updated", review)
    if review.terms.escalate_to not in (None, was):
        review.queue, review.claimed_by, review.claimed_until = review.terms.escalate_to, None, None
        change.announce("opened", review)
    review.save(update_fields=["reminded", "queue", "claimed_by", "claimed_until"])
    change.record(
        EventType.REVIEW_OVERDUE, review, actor, queue=review.queue, escalated_from=None if was == review.queue else was
    )
