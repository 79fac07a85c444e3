"""What the insights count. Each figure is one condition on reviews, which gives both its number and its list."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any

from django.db.models import Count, F, FilteredRelation, Q
from django.db.models.functions import Extract, Now, TruncDate

from reviews.formats.question import Question
from reviews.models import Verdict

GROUPS = {"pipeline": "pipeline", "queue": "queue", "reviewer": "vote__by"}

_asks = Q(format=Question.name)
OUTCOMES = {
    "approved": Q(vote__verdict=Verdict.APPROVE),
    "edited": Q(vote__verdict=Verdict.ANSWER) & ~_asks,
    "answered": Q(vote__verdict=Verdict.ANSWER) & _asks,
    "rejected": Q(vote__verdict=Verdict.REJECT),
}
OVERDUE = Q(due_at__lt=Now())
OF_PERIOD = {
    "opened": Q(),
    "decided": Q(vote__verdict__isnull=False),
    "missed": Q(closed_at__gt=F("due_at")) | Q(OVERDUE, closed_at=None),
    **OUTCOMES,
}
UNITS = {86400: "d", 3600: "h", 60: "min", 1: "s"}

Counts = dict[date, dict[str, Counter[str]]]
"""By day and group: the count of each figure, and of each wait under its number of seconds."""


def with_votes(reviews: Any, by: str) -> Any:
    """Each review with the vote that closed it. By reviewer, a row for every vote."""
    closing = Q() if by == "reviewer" else Q(decisions__at=F("closed_at"))
    return reviews.annotate(vote=FilteredRelation("decisions", condition=closing))


def count(reviews: Any, by: str) -> Counts:
    wait = Extract(F("vote__at") - F("created_at"), "epoch")
    rows = with_votes(reviews, by).values(day=TruncDate("created_at"), name=F(GROUPS[by]), wait=wait)
    counts: Counts = defaultdict(lambda: defaultdict(Counter))
    for row in rows.filter(name__isnull=False).annotate(**counters(OF_PERIOD)):
        day, name, seconds = row.pop("day"), row.pop("name"), row.pop("wait")
        if seconds is not None:
            # Rounded as it will be shown. Rounding keeps the order, so a median of these is the true one, rounded.
            number, unit = rounded(seconds)
            row[str(number * unit)] = row["decided"]
        counts[day][name].update(row)
    return counts


def counters(conditions: dict[str, Q]) -> dict[str, Count]:
    return {name: Count("pk", filter=condition or None) for name, condition in conditions.items()}


def rounded(seconds: float) -> tuple[int, int]:
    """A number of the largest unit that fits twice, and that unit in seconds."""
    unit = next((each for each in UNITS if seconds >= 2 * each), 1)
    return round(max(seconds, 0) / unit), unit


def percentile(counts: Counter[str], share: float) -> int | None:
    """The shortest wait, in seconds, within which this share of the decisions was made."""
    left = share * counts["decided"]
    for seconds in sorted(int(key) for key in counts if key.isdecimal()):
        if (left := left - counts[str(seconds)]) <= 0:
            return seconds
    return None
