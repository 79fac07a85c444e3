from reviews.models.accounts import Role, Token, User
from reviews.models.events import Event, EventContent, Seal, Unsealed
from reviews.models.integrations import Delivery, DeliveryStatus, Outcome, Receipt, Scheme, Subscription, Trigger
from reviews.models.pipelines import Pipeline
from reviews.models.policies import Hold, Policy, rules_of
from reviews.models.reviews import Decision, Priority, Queue, Review, ReviewStatus, Verdict, load_review
from reviews.models.tallies import Tally
from reviews.models.threads import ACTIVE, FINISHED, Thread, ThreadStatus
from reviews.models.workers import Worker
from reviews.policy import DEFAULT_QUEUE

__all__ = [
    "ACTIVE",
    "DEFAULT_QUEUE",
    "FINISHED",
    "Decision",
    "Delivery",
    "DeliveryStatus",
    "Event",
    "EventContent",
    "Hold",
    "Outcome",
    "Pipeline",
    "Policy",
    "Priority",
    "Queue",
    "Receipt",
    "Review",
    "ReviewStatus",
    "Role",
    "Scheme",
    "Seal",
    "Subscription",
    "Tally",
    "Thread",
    "ThreadStatus",
    "Token",
    "Trigger",
    "Unsealed",
    "User",
    "Verdict",
    "Worker",
    "load_review",
    "rules_of",
]
