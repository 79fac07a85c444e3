"""What workers do besides running threads. Every worker does each chore, so each must be safe to do twice at once."""

from collections.abc import Callable

from reviews.actions import deadlines, pruning, receipts, runs
from reviews.actions.vitals import Vitals
from reviews.audit import seals
from reviews.insights import tallies
from reviews.outbox import courier, digests

vitals = Vitals()

CHORES: list[tuple[Callable[[], object], float]] = [
    (runs.recover, 1),
    (deadlines.fire_deadlines, 1),
    (digests.gather, 1),
    (courier.dispatch, 0.5),
    (seals.seal_all, 5),
    (pruning.prune_some, 2),
    (tallies.catch_up, 10),
    (receipts.trim, 60),
    (vitals.report, 3),
]
"""Each with the seconds between its runs."""
