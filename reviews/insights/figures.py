"""The figures of one period, and the reviews behind each."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, F, Min, Q
from django.db.models.functions import TruncDate
from django.utils import timezone

from reviews.insights import tallies
from reviews.insights.counting import GROUPS, OF_PERIOD, OVERDUE, count, counters, percentile, with_votes
from reviews.models import Review

AGES = {
    "under an hour": (timedelta(days=-1), timedelta(hours=1)),
    "1 to 4 hours": (timedelta(hours=1), timedelta(hours=4)),
    "4 to 24 hours": (timedelta(hours=4), timedelta(days=1)),
    "1 to 7 days": (timedelta(days=1), timedelta(days=7)),
    "over a week": (timedelta(days=7), timedelta(days=36500)),
}
FIGURES = [*OF_PERIOD, "waiting", *AGES]


@dataclass
class Figures:
    by: str
    days: int

    def __post_init__(self) -> None:
        self.now = timezone.now()
        self.since = datetime.combine(self.now.date() - timedelta(self.days - 1), time.min, self.now.tzinfo)
        self.in_period = Q(created_at__gte=self.since)
        self.backlog = Review.objects.open()
        self.of_backlog = {"waiting": Q()} | {
            name: Q(created_at__lte=self.now - least, created_at__gt=self.now - most)
            for name, (least, most) in AGES.items()
        }
        # A reviewer's backlog is what they have claimed.
        is_personal = self.by == "reviewer"
        self.holder = "claimed_by__username" if is_personal else self.by
        self.held = Q(claimed_by__isnull=False, claimed_until__gt=self.now) if is_personal else Q()

    def behind(self, figure: str, name: str) -> Any:
        """The reviews that a figure counts, in one group or in all."""
        if figure in self.of_backlog:
            rows, condition, group = self.backlog, self.of_backlog[figure], Q(self.held, **{self.holder: name})
        else:
            rows = with_votes(Review.objects.filter(self.in_period), self.by)
            condition, group = OF_PERIOD[figure], Q(**{GROUPS[self.by]: name})
        return rows.filter(condition & group if name else condition)

    def table(self) -> list[dict[str, Any]]:
        """A row for each group. Its times are in seconds."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for _, name, counts in self._closed:
            totals[name].update(counts)
        if self.by == "reviewer":
            of_open = {"waiting": Q()}
            for groups in count(self.backlog.filter(self.in_period), self.by).values():
                for name, counts in groups.items():
                    totals[name].update(counts)
        else:
            of_open = {"waiting": Q(), "opened": self.in_period, "missed": self.in_period & OVERDUE}
        oldest = {}
        waiting = self.backlog.filter(self.held).values(name=F(self.holder))
        for row in waiting.annotate(**counters(of_open), oldest=Min("created_at")):
            name = row.pop("name")
            oldest[name] = (self.now - row.pop("oldest")).total_seconds()
            totals[name].update(row)
        return [
            {figure: total[figure] for figure in (*OF_PERIOD, "waiting")}
            | {"name": name, "oldest": oldest.get(name)}
            | {"median": percentile(total, 0.5), "slow": percentile(total, 0.9)}
            for name, total in sorted(totals.items(), key=lambda pair: (-pair[1]["opened"], pair[0]))
        ]

    def daily(self) -> dict[date, int]:
        opened = Counter({self.since.date() + timedelta(day): 0 for day in range(self.days)})
        for day, _, counts in tallies.of_closed("pipeline", self.since) if self.by == "reviewer" else self._closed:
            opened[day] += counts["opened"]
        waiting = self.backlog.filter(self.in_period).values_list(TruncDate("created_at"))
        opened.update(dict(waiting.annotate(Count("pk"))))
        return opened

    def ages(self) -> dict[str, int]:
        counts = self.backlog.aggregate(**counters({f"age{n}": self.of_backlog[age] for n, age in enumerate(AGES)}))
        return dict(zip(AGES, counts.values(), strict=True))

    @cached_property
    def _closed(self) -> list[tuple[date, str, dict[str, int]]]:
        return list(tallies.of_closed(self.by, self.since))
