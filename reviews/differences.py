"""What differs between two JSON values."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import jsonpointer
from rapidfuzz.distance import Levenshtein

from reviews.jsondata import ABSENT, Path

MOST_WORK = 2 * 10**9
"""Aligning costs the length times the number of differences. This much takes a fraction of a second."""


@dataclass(frozen=True)
class Difference:
    path: Path
    """In the later value, or in the earlier one for what was removed."""
    before: Any
    after: Any
    parents: tuple[Any, Any]

    @property
    def pointer(self) -> str:
        return str(jsonpointer.JsonPointer.from_parts(self.path).path)

    @property
    def is_leaf(self) -> bool:
        return not any(side is ABSENT or isinstance(side, dict | list) for side in (self.before, self.after))


def differences(
    before: Any, after: Any, path: Path = (), parents: tuple[Any, Any] = (None, None)
) -> Iterator[Difference]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key), (before, after))
    elif isinstance(before, list) and isinstance(after, list):
        for is_same, olds, news in aligned([*map(repr, before)], [*map(repr, after)]):
            for old, new in () if is_same else zip_longest(olds, news):
                sides = ABSENT if old is None else before[old], ABSENT if new is None else after[new]
                yield from differences(*sides, (*path, old if new is None else new), (before, after))
    elif type(before) is not type(after) or before != after:
        yield Difference(path, before, after, parents)


def aligned(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[tuple[bool, range, range]]:
    """Runs of positions on each side, and whether they are the same. One removed item does not change all the rest."""
    numbers: dict[Hashable, int] = {}  # RapidFuzz would compare hashes, which can collide.
    old, new = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (before, after))
    most = MOST_WORK // (len(old) + len(new) + 1)
    if (distance := Levenshtein.distance(old, new, score_cutoff=most)) > most:
        return [(False, range(len(old)), range(len(new)))]
    return [
        (run.tag == "equal", range(run.src_start, run.src_end), range(run.dest_start, run.dest_end))
        for run in Levenshtein.opcodes(old, new, score_hint=distance)
    ]
