"""What a commit tells the other processes. A notice is a hint: it carries ids, and the database holds the truth."""

import hashlib
from typing import Any
from uuid import UUID

from reviews.models import Review, Role, Thread, User

CHANNEL = "hitl"

EVERYTHING = "everything"
"""The group of those who see every review."""
SOCKETS = "sockets"
"""The group of every open socket."""

Notice = dict[str, Any]


def queue_group(queue: str) -> str:
    return f"queue.{hashlib.sha256(queue.encode()).hexdigest()[:16]}"


def thread_group(thread_id: UUID) -> str:
    return f"thread.{thread_id}"


def review_groups(user: User) -> list[str]:
    """The groups that hear of just the reviews in `Review.objects.visible_to(user)`."""
    if user.sees_everything:
        return [EVERYTHING]
    if user.role == Role.SERVICE:
        return [f"requester.{user.pk}"]
    return [queue_group(queue) for queue in user.queues]


def of_review(change: str, review: Review, thread: Thread) -> Notice:
    groups = [EVERYTHING, queue_group(review.queue), f"requester.{thread.requester_id}"]
    return {"to": groups, "message": {"type": f"review.{change}", "review": review.pk, "thread": thread.pk}}


def of_thread(thread: Thread) -> Notice:
    groups = [thread_group(each) for each in (*thread.ancestors, thread.pk)]
    message = {"type": "thread.updated", "thread": thread.pk, "status": thread.status, "version": thread.chain_length}
    return {"to": groups, "message": message}


def of_everything() -> Notice:
    """Something that any page may show has changed."""
    return {"to": [SOCKETS], "message": {"type": "resync"}}


def of_access() -> Notice:
    """Someone may have lost the right to listen."""
    return {"to": [SOCKETS], "message": {"type": "access.changed"}}
