"""Who or what started a thread. A trigger has no account, and a worker starts each branch, so the root's event says."""

from collections.abc import Sequence

from reviews.models import Event, Thread


def starters(threads: Sequence[Thread]) -> list[str]:
    starts = Event.objects.filter(thread__in={each.root_id for each in threads}, number=1)
    actors = dict(starts.values_list("thread", "actor"))
    return [actors.get(each.root_id, "") for each in threads]
