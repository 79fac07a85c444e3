"""Refusals as RFC 9457 problem documents, for the callers that are programs."""

import logging
import time
from collections import Counter
from http import HTTPStatus

import orjson
from django.conf import settings
from django.http import HttpResponse

from reviews.database import OUTAGES
from reviews.errors import RateLimited, Refusal, Unavailable

log = logging.getLogger(__name__)

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "2"}}


class Internal(Refusal):
    status, code = 500, "internal"


def problem(error: Exception) -> HttpResponse:
    if isinstance(error, OUTAGES):
        error = Unavailable("The database cannot be reached. Try again shortly.")
    elif not isinstance(error, Refusal):
        log.error("A request failed", exc_info=error)
        error = Internal("The console failed. Its log has the details.")
    document = {"title": HTTPStatus(error.status).phrase, "status": error.status, "code": error.code}
    document |= {"detail": str(error).encode(errors="replace").decode(), "field": error.field}
    response = HttpResponse(
        orjson.dumps(document), "application/problem+json", error.status, headers=HEADERS.get(error.status)
    )
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


class RateLimit:
    """Requests in each minute, counted by each web process for itself."""

    def __init__(self) -> None:
        self.minute = 0
        self.counts: Counter[object] = Counter()

    def count(self, caller: object) -> None:
        if (minute := int(time.monotonic() // 60)) != self.minute:
            self.minute, self.counts = minute, Counter()
        self.counts[caller] += 1
        if self.counts[caller] > settings.RATE_LIMIT:
            raise RateLimited(f"The limit is {settings.RATE_LIMIT} requests a minute. Wait, then try again.")
