"""Closed reviews never change, so each is counted once, into the tallies of the day on which it was opened."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from reviews.database import Lock
from reviews.insights.counting import GROUPS, count
from reviews.models import Review, Tally

SETTLING = timedelta(minutes=15)
"""A review commits after its closing time, and by another machine's clock. None may appear behind the tallies."""
AT_ONCE = 5000
NEVER = datetime.min.replace(tzinfo=UTC)


def catch_up() -> None:
    while _add_some():
        pass


@transaction.atomic
def _add_some() -> bool:
    Lock.TALLYING.take()
    since = Tally.objects.aggregate(until=Max("until"))["until"] or NEVER
    untallied = Review.objects.filter(closed_at__gt=since, closed_at__lt=timezone.now() - SETTLING)
    if not (until := untallied.order_by("closed_at")[:AT_ONCE].aggregate(until=Max("closed_at"))["until"]):
        return False
    for by in GROUPS:
        for day, groups in count(untallied.filter(closed_at__lte=until), by).items():
            tally = Tally.objects.filter(by=by, day=day).first() or Tally(by=by, day=day)
            tally.counts |= {name: new + Counter(tally.counts.get(name)) for name, new in groups.items()}
            tally.until = until
            tally.save()
    return True


def of_closed(by: str, since: datetime) -> Iterator[tuple[date, str, dict[str, int]]]:
    """Counts to add up, each of a day and a group, which cover the closed reviews that were opened since a midnight."""
    tallies = list(Tally.objects.filter(by=by, day__gte=since.date()))
    until = max((each.until for each in tallies), default=since - SETTLING)
    fresh = count(Review.objects.filter(created_at__gte=since, closed_at__gt=until), by)
    for day, groups in [*((each.day, each.counts) for each in tallies), *fresh.items()]:
        for name, counts in groups.items():
            yield day, name, counts
