"""What workers do besides running threads. Every worker does each chore, so each must be safe to do twice at once."""

from collections.abc import Callable

from reviews.actions import runs

CHORES: list[tuple[Callable[[], object], float]] = [(runs.recover, 1)]
"""Each with the seconds between its runs."""
