"""Which events are worth telling people of, and who is told. Both are judged from how things stand now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet

from reviews.audit.vocabulary import EventType
from reviews.models import Decision, Event, Review, Role, Thread, ThreadStatus, User
from reviews.models.accounts import with_queues

FAILED, ESCALATED, OVERDUE, NEW = KINDS = ("Failed", "Escalated", "Overdue", "New")
"""The most pressing first."""
EVERY_QUEUE = "*"

ABOUT_QUEUES = [EventType.REVIEW_OPENED.value, EventType.REVIEW_VOTED.value, EventType.REVIEW_OVERDUE.value]


def wanted_types() -> list[str]:
    return [*ABOUT_QUEUES, EventType.THREAD_FAILED.value] if settings.MAIL_SERVER or settings.CHATS else []


@dataclass
class Item:
    event: int
    kind: str
    title: str
    path: str
    queues: set[str]
    requester: int | None = None
    voters: set[int] = field(default_factory=set)

    def is_for(self, user: User) -> bool:
        """Admins see every queue, but hear of another's only when something is wrong there."""
        is_theirs = not self.queues.isdisjoint(user.queues) or user.pk == self.requester
        return (is_theirs or (user.is_admin and self.kind != NEW)) and user.pk not in self.voters

    def is_in(self, queues: set[str]) -> bool:
        return EVERY_QUEUE in queues or not self.queues.isdisjoint(queues)


def readers() -> QuerySet[User]:
    users = User.objects.filter(is_active=True, wants_email=True, role__in=[Role.ADMIN, Role.REVIEWER])
    return with_queues(users.exclude(email=""))


def items(event_ids: Iterable[Any]) -> list[Item]:
    """One for each review that is still open and each thread that is still failed. An erased thread is neither."""
    events = Event.objects.filter(pk__in=event_ids)
    latest = {item.path: item for item in (*_of_reviews(events), *_of_failures(events))}
    return sorted(latest.values(), key=lambda item: (KINDS.index(item.kind), item.event))


def _of_reviews(events: QuerySet[Event]) -> Iterable[Item]:
    reviews = Review.objects.open().only("title", "queue").in_bulk(set(events.values_list("review", flat=True)))
    voters, wanted = defaultdict(set), set(events.values_list("pk", flat=True))
    for review_id, user in Decision.objects.filter(review__in=reviews, counts=True).values_list("review", "user"):
        voters[review_id].add(user)
    history = Event.objects.filter(review__in=reviews, type__in=ABOUT_QUEUES).order_by("pk")
    # An opening's data holds the whole payload, and is needed only to tell whether a later event moved the review.
    later = history.exclude(type=EventType.REVIEW_OPENED).values("review")
    queues = {
        id: data["queue"] for id, data in history.filter(review__in=later).values_list("pk", "content__data") if data
    }
    was_in: dict[UUID, str | None] = {}
    for id, type, review_id in history.values_list("pk", "type", "review"):
        review, moved = reviews[review_id], queues.get(id) != was_in.get(review_id)
        was_in[review_id] = queues.get(id)
        # A vote is news only if its edit sent the review to other people.
        if id in wanted and (moved or type != EventType.REVIEW_VOTED):
            kind = NEW if type != EventType.REVIEW_OVERDUE else ESCALATED if moved else OVERDUE
            yield Item(id, kind, review.title, review.get_absolute_url(), {review.queue}, voters=voters[review_id])


def _of_failures(events: QuerySet[Event]) -> Iterable[Item]:
    failures = dict(events.filter(type=EventType.THREAD_FAILED).order_by("pk").values_list("thread", "pk"))
    queues = defaultdict(set)
    asked = Review.objects.filter(Q(thread__in=failures) | Q(root__in=failures))
    for own, root, queue in asked.values_list("thread", "root", "queue").distinct():
        queues[own].add(queue)
        queues[root].add(queue)
    for thread in Thread.objects.filter(pk__in=failures, status=ThreadStatus.FAILED).only("pipeline", "requester"):
        title = f"{thread.pipeline} {thread.pk.hex[-8:]}"
        yield Item(
            failures[thread.pk], FAILED, title, thread.get_absolute_url(), queues[thread.pk], thread.requester_id
        )


def is_for_subscribers(type: EventType, thread: Thread) -> bool:
    """A receiver would take a branch's `thread.completed` for its pipeline's. A failure needs a person."""
    return not thread.parent_id or not type.startswith("thread.") or type == EventType.THREAD_FAILED
