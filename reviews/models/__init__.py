from reviews.models.accounts import Role, Token, User
from reviews.models.events import Event, EventContent
from reviews.models.pipelines import Pipeline, Trigger
from reviews.models.reviews import DEFAULT_QUEUE, Decision, Priority, Queue, Review, ReviewStatus, Verdict
from reviews.models.threads import ACTIVE, FINISHED, Thread, ThreadStatus

__all__ = [
    "ACTIVE",
    "DEFAULT_QUEUE",
    "FINISHED",
    "Decision",
    "Event",
    "EventContent",
    "Pipeline",
    "Priority",
    "Queue",
    "Review",
    "ReviewStatus",
    "Role",
    "Thread",
    "ThreadStatus",
    "Token",
    "Trigger",
    "User",
    "Verdict",
]
