import contextlib
from collections.abc import Iterator
from uuid import UUID

from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Refusal
from reviews.jsondata import storable
from reviews.models import Review


@contextlib.contextmanager
def auditing_refusal(review_id: UUID, verdict: str, actor: Actor) -> Iterator[None]:
    """Around a decision's transaction: the refusal rolls that back, so its record needs one of its own."""
    try:
        yield
    except Refusal as refusal:
        if review := Review.objects.only("thread_id").filter(pk=review_id).first():
            with changing() as change:
                change.lock(review.thread_id)
                attempt = {"verdict": storable(verdict)[:50], "reason": storable(str(refusal))[:500]}
                change.record(EventType.DECISION_REFUSED, review, actor, code=refusal.code, **attempt)
        raise
