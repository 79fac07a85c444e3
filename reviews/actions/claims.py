"""Reserving a review, so that two people do not spend time on the same one."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.actions.actor import Actor
from reviews.actions.change import Change, changing
from reviews.actions.decisions import lock_open_review
from reviews.audit.vocabulary import EventType
from reviews.errors import Claimed, Invalid
from reviews.models import DEFAULT_QUEUE, Review, Role, User

CLAIM_TIME = timedelta(minutes=15)


def claim(review_id: UUID, *, actor: Actor, to: str | None = None, take: bool = False) -> None:
    """Reserve a review for the actor, or for the account named `to`. With `take`, an admin overrides its holder."""
    with changing() as change:
        review = _lock_unless_held(change, review_id, actor, take)
        holder = deciders(review).filter(username=actor.name if to is None else to).first()
        if holder is None:
            raise Invalid(f"{to!r} is not an account that can decide this review.")
        previous = str(review.claimed_by) if review.is_claimed else None
        review.claimed_by, review.claimed_until = holder, change.now + CLAIM_TIME
        _save(change, review)
        change.record(EventType.REVIEW_CLAIMED, review, actor, holder=holder.username, previous=previous)


def release(review_id: UUID, *, actor: Actor) -> None:
    with changing() as change:
        review = _lock_unless_held(change, review_id, actor, take=False)
        if review.is_claimed:
            change.record(EventType.REVIEW_RELEASED, review, actor, holder=str(review.claimed_by))
            review.claimed_by = review.claimed_until = None
            _save(change, review)


def renew(review_id: UUID, *, actor: Actor) -> None:
    """The holder is still at work. A claim that has expired, or passed to someone else, stays as it is."""
    now = timezone.now()
    held = Review.objects.open().filter(pk=review_id, claimed_by=actor.user, claimed_until__gt=now)
    held.update(claimed_until=now + CLAIM_TIME)


def deciders(review: Review) -> QuerySet[User]:
    in_queue = Q() if review.queue == DEFAULT_QUEUE else Q(groups__queues=review.queue)
    able = User.objects.filter(Q(role=Role.ADMIN) | Q(in_queue, role=Role.REVIEWER), is_active=True)
    return able.distinct().order_by("username")


def _lock_unless_held(change: Change, review_id: UUID, actor: Actor, take: bool) -> Review:
    review = lock_open_review(change, review_id, actor)
    if review.is_claimed and actor.user and review.claimed_by != actor.user and not (take and actor.user.is_admin):
        raise Claimed(f"{review.claimed_by} has claimed this review. Ask them to release it.")
    return review


def _save(change: Change, review: Review) -> None:
    review.save(update_fields=["claimed_by", "claimed_until"])
    change.announce("updated", review)
