from uuid import UUID

from reviews import jsondata
from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.errors import Forbidden, Invalid, NotFound
from reviews.models import Review

LONGEST = 10_000


def comment(review_id: UUID, text: str, *, actor: Actor) -> None:
    """Leave a remark for other people, on an open or a closed review. The graph never sees it."""
    visible = Review.objects.visible_to(actor.user) if actor.user else Review.objects.all()
    review = visible.light().filter(pk=review_id).first()
    if review is None:
        raise NotFound("There is no such review.")
    if not actor.can_decide:
        raise Forbidden("Your role cannot comment on reviews.")
    jsondata.check(text, ("comment",))
    if not 0 < len(text.strip()) <= LONGEST:
        raise Invalid(f"Write something first, in at most {LONGEST:,} characters.", field="comment")
    with changing() as change:
        change.lock(review.thread_id)
        change.record(EventType.REVIEW_COMMENTED, review, actor, comment=text)
        change.announce("updated", review)
