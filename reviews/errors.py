"""The refusals that pages, the API and commands share. Each message says what to do next."""


class Refusal(Exception):
    status = 400
    code = "malformed"

    def __init__(self, detail: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.detail = detail
        self.field = field


class Malformed(Refusal):
    pass


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not_found"


class AlreadyDecided(Refusal):
    status, code = 409, "already_decided"


class AlreadyVoted(Refusal):
    status, code = 409, "already_voted"


class ReviewChanged(Refusal):
    status, code = 409, "review_changed"


class Claimed(Refusal):
    status, code = 409, "claimed"


class ThreadBusy(Refusal):
    status, code = 409, "thread_busy"


class KeyTaken(Refusal):
    status, code = 409, "key_taken"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class Invalid(Refusal):
    status, code = 422, "invalid"


class RateLimited(Refusal):
    status, code = 429, "rate_limited"


class Unavailable(Refusal):
    status, code = 503, "unavailable"
