from reviews.models.accounts import Role, Token, User
from reviews.models.events import Event, EventContent, Seal, Unsealed
from reviews.models.integrations import Delivery, DeliveryStatus, Outcome, Receipt, Scheme, Subscription, Trigger
from reviews.models.pipelines import Pipeline
from reviews.models.reviews import DEFAULT_QUEUE, Decision, Priority, Queue, Review, ReviewStatus, Verdict
from reviews.models.threads import ACTIVE, FINISHED, Thread, ThreadStatus
from reviews.models.workers import Worker

__all__ = [
    "ACTIVE",
    "DEFAULT_QUEUE",
    "FINISHED",
    "Decision",
    "Delivery",
    "DeliveryStatus",
    "Event",
    "EventContent",
    "Outcome",
    "Pipeline",
    "Priority",
    "Queue",
    "Receipt",
    "Review",
    "ReviewStatus",
    "Role",
    "Scheme",
    "Seal",
    "Subscription",
    "Thread",
    "ThreadStatus",
    "Token",
    "Trigger",
    "Unsealed",
    "User",
    "Verdict",
    "Worker",
]
