"""What differs between two values, as a page shows it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from reviews.differences import Difference, aligned, differences
from reviews.formats import Format, ToolCalls
from reviews.formats.money import money
from reviews.formats.tools import choices_in
from reviews.jsondata import ABSENT
from reviews.web.rendering.shapes import label
from reviews.web.rendering.text import joined, tag
from reviews.web.rendering.values import Renderer

MOST_LISTED = 500
SHORT_TEXT = 40
CONTEXT = 24
"""How many words and spaces are shown on each side of a change."""


@dataclass(frozen=True)
class Change:
    difference: Difference
    show: dict[str, Any]

    @property
    def place(self) -> str:
        names = (label(part) if isinstance(part, str) else f"item {part + 1}" for part in self.difference.path)
        return " / ".join(names) or "Value"

    @property
    def field(self) -> str:
        """Its place without list positions, which a table's column shares."""
        return " / ".join(label(part) for part in self.difference.path if isinstance(part, str)) or "Value"

    @property
    def html(self) -> SafeString:
        before, after = self.difference.before, self.difference.after
        if isinstance(before, str) and isinstance(after, str) and len(before) > SHORT_TEXT:
            return joined(_by_word(before, after))
        amounts = [self._amount(*side) for side in zip(self.difference.parents, (before, after), strict=True)]
        # As money, 480 and 480.0 look alike, and so do text and a number.
        if amounts[0] == amounts[1] or isinstance(before, str) != isinstance(after, str):
            amounts = ["", ""]
        old, new = (
            tag(name, amount or json.dumps(side, ensure_ascii=False)) if side is not ABSENT else ""
            for name, side, amount in zip(("del", "ins"), (before, after), amounts, strict=True)
        )
        return joined([old, " → " if old and new else "", new])

    def _amount(self, parent: Any, value: Any) -> str:
        siblings = parent if isinstance(parent, dict) else {}
        style, currency = Renderer(show=self.show).style(value, ("data", *self.difference.path), siblings)
        return f"{amount} {currency}" if style == "money" and (amount := money(value, currency)) else ""


def changes(before: Any, after: Any, show: dict[str, Any] | None = None) -> list[Change]:
    return [Change(each, show or {}) for each in differences(before, after)]


def shortened(found: list[Change], is_whole: bool) -> tuple[list[Change], list[tuple[str, int]]]:
    """Those to list, and how many of each field are left out. Every field has some listed, so none hides another."""
    if is_whole or len(found) <= MOST_LISTED:
        return found, []
    fields, seen, listed = [each.field for each in found], Counter[str](), []
    share = max(1, MOST_LISTED // len(set(fields)))
    for change, field in zip(found, fields, strict=True):
        seen[field] += 1
        if seen[field] <= share:
            listed.append(change)
    return listed, [(field, count - share) for field, count in seen.items() if count > share]


def edits(pause: Format, answer: Any) -> list[Change]:
    return changes(*before_and_after(pause, answer), show_of(pause))


def show_of(pause: Format) -> dict[str, Any]:
    show = pause.payload["show"] if pause.kind == "approval" else None
    return show if isinstance(show, dict) else {}


def before_and_after(pause: Format, answer: Any) -> tuple[Any, Any]:
    """What approving would let through, and what this answer does. A plain question proposes nothing."""
    payload = pause.payload
    if pause.kind == "approval":
        return payload["data"], answer
    if pause.kind in ("before", "after"):
        state = payload if isinstance(payload, dict) else {}
        passed = {"(resume data)": answer["resume_data"]} if "resume_data" in answer else {}
        return state, state | answer.get("update", {}) | passed
    if not isinstance(pause, ToolCalls):
        return ({} if answer and isinstance(answer, dict) else ABSENT), answer
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    choices = choices_in(answer)
    for number, (call, args, choice) in enumerate(zip(pause.calls, pause.arguments(answer), choices, strict=True), 1):
        name = f"{call.tool} (call {number})" if call.tool in before else call.tool
        before[name], after[name] = call.args, args
        if args is None:
            message = choice.get("message") or choice.get("args")
            before[name], after[name] = "run", f"not run ({choice['type']})" + (f": {message}" if message else "")
    return before, after


def _by_word(before: str, after: str) -> Iterator[str]:
    old, new = (re.findall(r"\s+|\S+", side) for side in (before, after))
    for is_same, olds, news in aligned(old, new):
        removed, added = old[olds.start : olds.stop], new[news.start : news.stop]
        if not is_same:
            yield from (tag(name, "".join(words)) for name, words in (("del", removed), ("ins", added)) if words)
            continue
        start, stop = CONTEXT if olds.start or news.start else 0, len(added)
        stop -= CONTEXT if olds.stop < len(old) or news.stop < len(new) else 0
        if stop - start > 4 * CONTEXT:
            fold = tag("span", "unchanged text", class_="fold-mark")
            yield from ("".join(added[:start]), fold, "".join(added[stop:]))
        else:
            yield "".join(added)
