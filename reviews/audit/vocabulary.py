from enum import StrEnum


class EventType(StrEnum):
    THREAD_STARTED = "thread.started"
    THREAD_CONTINUED = "thread.continued"
    THREAD_ADVANCED = "thread.advanced"
    THREAD_PAUSED = "thread.paused"
    THREAD_COMPLETED = "thread.completed"
    THREAD_REJECTED = "thread.rejected"
    THREAD_FAILED = "thread.failed"
    THREAD_CANCELLED = "thread.cancelled"
    THREAD_RETRIED = "thread.retried"
    THREAD_RECOVERED = "thread.recovered"
    THREAD_REQUEUED = "thread.requeued"

    REVIEW_OPENED = "review.opened"
    REVIEW_CLAIMED = "review.claimed"
    REVIEW_RELEASED = "review.released"
    REVIEW_COMMENTED = "review.commented"
    REVIEW_DECIDED = "review.decided"
    REVIEW_APPLIED = "review.applied"
    REVIEW_WITHDRAWN = "review.withdrawn"

    ACCOUNT_CREATED = "account.created"
    TOKEN_CREATED = "token.created"
    TOKEN_REVOKED = "token.revoked"
    TRIGGER_CREATED = "trigger.created"
