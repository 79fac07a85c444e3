"""What the insights count. Each figure is one condition on reviews, which gives both its number and its list."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from django.db.models import Aggregate, Count, DurationField, F, FilteredRelation, Min, Q
from django.db.models.functions import TruncDate
from django.utils import timezone

from reviews.formats.question import Question
from reviews.models import Review, ReviewStatus, Verdict

GROUPS = {"pipeline": "pipeline", "queue": "queue", "reviewer": "vote__by"}

_asks = Q(format=Question.name)
OUTCOMES = {
    "approved": Q(vote__verdict=Verdict.APPROVE),
    "edited": Q(vote__verdict=Verdict.ANSWER) & ~_asks,
    "answered": Q(vote__verdict=Verdict.ANSWER) & _asks,
    "rejected": Q(vote__verdict=Verdict.REJECT),
}
AGES = {
    "under an hour": (timedelta(days=-1), timedelta(hours=1)),
    "1 to 4 hours": (timedelta(hours=1), timedelta(hours=4)),
    "4 to 24 hours": (timedelta(hours=4), timedelta(days=1)),
    "1 to 7 days": (timedelta(days=1), timedelta(days=7)),
    "over a week": (timedelta(days=7), timedelta(days=36500)),
}
FIGURES = ["opened", "decided", "missed", *OUTCOMES, "waiting", *AGES]


class Percentile(Aggregate):
    template = "percentile_cont(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = DurationField()


@dataclass
class Figures:
    by: str
    days: int

    def __post_init__(self) -> None:
        self.now = timezone.now()
        self.since = datetime.combine(self.now.date() - timedelta(self.days - 1), time.min, self.now.tzinfo)
        late = Q(closed_at__gt=F("due_at")) | Q(closed_at=None, due_at__lt=self.now)
        self.of_period = {"opened": Q(), "decided": Q(vote__verdict__isnull=False), "missed": late, **OUTCOMES}
        self.of_backlog = {"waiting": Q()} | {
            name: Q(created_at__lte=self.now - least, created_at__gt=self.now - most)
            for name, (least, most) in AGES.items()
        }

    def period(self) -> Any:
        """The reviews opened in the period, with the vote that closed each. By reviewer, a row for every vote."""
        closing = Q() if self.by == "reviewer" else Q(decisions__at=F("closed_at"))
        voted = Review.objects.annotate(vote=FilteredRelation("decisions", condition=closing))
        return voted.filter(created_at__gte=self.since)

    def backlog(self) -> Any:
        """Every open review, however old."""
        return Review.objects.filter(status=ReviewStatus.OPEN)

    def behind(self, figure: str, name: str) -> Any:
        """The reviews that a figure counts, in one group or in all."""
        if figure in self.of_backlog:
            rows, condition, group = self.backlog(), self.of_backlog[figure], self._backlog_group(name)
        else:
            rows, condition, group = self.period(), self.of_period[figure], Q(**{GROUPS[self.by]: name})
        return rows.filter(condition & group if name else condition)

    def table(self) -> list[dict[str, Any]]:
        wait = F("vote__at") - F("created_at")
        times = {"median": Percentile(wait, share=0.5), "slow": Percentile(wait, share=0.9)}
        counted = self.period().values(name=F(GROUPS[self.by])).annotate(**_counts(self.of_period), **times)
        held = self.backlog().filter(claimed_until__gt=self.now) if self.by == "reviewer" else self.backlog()
        waiting = held.values(name=F(self._holder)).annotate(waiting=Count("pk"), oldest=self.now - Min("created_at"))
        rows: dict[str, dict[str, Any]] = {}
        for row in (*counted, *waiting):
            if row["name"] is not None:
                rows.setdefault(row["name"], dict.fromkeys([*self.of_period, "waiting"], 0)).update(row)
        return sorted(rows.values(), key=lambda row: (-row["opened"], row["name"]))

    def daily(self) -> dict[Any, int]:
        opened = Review.objects.filter(created_at__gte=self.since).values_list(TruncDate("created_at"))
        quiet = {self.since.date() + timedelta(day): 0 for day in range(self.days)}
        return quiet | dict(opened.annotate(Count("pk")))

    def ages(self) -> dict[str, int]:
        counts = self.backlog().aggregate(**_counts({f"age{n}": self.of_backlog[age] for n, age in enumerate(AGES)}))
        return dict(zip(AGES, counts.values(), strict=True))

    @property
    def _holder(self) -> str:
        """A reviewer's backlog is what they have claimed."""
        return "claimed_by__username" if self.by == "reviewer" else self.by

    def _backlog_group(self, name: str) -> Q:
        return Q(**{self._holder: name}) & (Q(claimed_until__gt=self.now) if self.by == "reviewer" else Q())


def _counts(conditions: dict[str, Q]) -> dict[str, Count]:
    return {name: Count("pk", filter=condition or None) for name, condition in conditions.items()}
