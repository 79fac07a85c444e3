"""Any JSON value. What does not fit on the page is never dropped: a link stands in its place, and loads it."""

import json
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.utils.safestring import SafeString

from reviews.formats.money import money
from reviews.jsondata import Path
from reviews.web.rendering import shapes, text
from reviews.web.rendering.text import joined, tag

ITEMS_AT_ONCE = 100
MESSAGES_AT_ONCE = 30
LEVELS_AT_ONCE = 10
CHARACTERS_AT_ONCE = 20_000
CHARACTERS_PER_UNIT = 100


@dataclass
class Renderer:
    """`source` is the address that serves further parts. Without one, everything is shown at once."""

    source: str | None = None
    show: dict[str, Any] = field(default_factory=dict)
    budget: int = 1000
    """Roughly, how many more values this page can take."""
    depth: int = 0
    """Of the value at which drawing begins."""

    def __post_init__(self) -> None:
        if self.source is None:
            self.budget = sys.maxsize

    def render(self, value: Any, path: Path = (), siblings: dict[str, Any] | None = None, start: int = 0) -> SafeString:
        self.budget -= 1
        style, detail = self.style(value, path, siblings or {})
        if style == "money" and (amount := money(value, detail)):
            return tag("span", amount, " ", tag("small", detail), class_="money")
        if not value or not isinstance(value, str | dict | list):
            return _literal(value)
        if isinstance(value, str):
            return self._text(value, path, start, style, detail)
        if len(path) - self.depth > LEVELS_AT_ONCE:
            if self.source:
                return self.link("Show what is inside", path)
            return text.code(json.dumps(value, ensure_ascii=False), "json")
        if isinstance(value, dict):
            return self._email(value, path) if style == "email" and not start else self.record(value, path, start)
        if style == "conversation" and shapes.is_conversation(value):
            return self._conversation(value, path, start)
        if style == "table" and shapes.is_records(value):
            return self._table(value, path, start)
        items, more = self._some(
            enumerate(value), len(value), path, start, lambda index, item: tag("li", self.render(item, (*path, index)))
        )
        return joined([tag("ol", *items, class_="items", start=start + 1), more])

    def style(self, value: Any, path: Path, siblings: dict[str, Any]) -> tuple[str, str]:
        """The rendering, and its currency or language."""
        key = str(path[-1]) if path else ""
        style, _, detail = (self._asked(path) or shapes.guess(value, key, siblings)).partition(":")
        return style, detail

    def state(self, value: Any, without: Collection[str] = ()) -> SafeString:
        if not value or not isinstance(value, dict):
            return self.render(value)
        return self.record(value, (), without=[*without, shapes.MIDDLEWARE_NOTES])

    def record(self, value: dict[str, Any], path: Path, start: int = 0, without: Collection[str] = ()) -> SafeString:
        def row(key: str, item: Any) -> str:
            return "" if key in without else self._row(value, key, path)

        rows, more = self._some(value.items(), len(value), path, start, row)
        return joined([tag("dl", *rows, class_="record") if any(rows) else "", more])

    def link(self, label: str, path: Path, start: int = 0) -> SafeString:
        query = urlencode({"at": json.dumps(path), "start": start})
        return tag("a", label, href=f"{self.source}?{query}", class_="more")

    def _asked(self, path: Path) -> str:
        """`show` names a value by its keys below `data`, joined with dots, or by its own key alone."""
        if path[:1] != ("data",):
            return ""
        keys = [part for part in path[1:] if isinstance(part, str)]
        return str(self.show.get(".".join(keys)) or self.show.get("".join(keys[-1:]) or "") or "")

    def _some(
        self,
        pairs: Iterable[tuple[Any, Any]],
        total: int,
        path: Path,
        start: int,
        draw: Callable[[Any, Any], str],
        at_once: int = ITEMS_AT_ONCE,
        rest: str = "more",
    ) -> tuple[list[str], str]:
        """As many items as there is room for, and the link to the others."""
        drawn = []
        for key, item in islice(pairs, start, start + at_once if self.source else None):
            if self.budget <= 0:
                break
            drawn.append(draw(key, item))
        stop = start + len(drawn)
        return drawn, self.link(f"Show {rest} ({total - stop:,} left)", path, stop) if stop < total else ""

    def _row(self, record: dict[str, Any], key: str, path: Path) -> SafeString:
        shown = self.render(record[key], (*path, key), record)
        layout = "inline" if shown.startswith(("<span", "<ol")) and "<dl" not in shown else "block"
        return tag("div", tag("dt", shapes.label(key), title=key), tag("dd", shown), class_=layout)

    def _text(self, value: str, path: Path, start: int, style: str, language: str) -> SafeString:
        stop = start + CHARACTERS_AT_ONCE if self.source else len(value)
        part = value[start:stop]
        self.budget -= len(part) // CHARACTERS_PER_UNIT
        if style == "markdown":
            shown = text.markdown(part) + tag("details", tag("summary", "Source"), tag("pre", part), class_="aside")
        elif style == "diff":
            shown = text.diff(part)
        elif style in ("sql", "json", "code"):
            shown = text.code(part, language or style)
        else:
            shown = tag("span", part, class_="text")
        more = self.link(f"Show more ({len(value) - stop:,} characters left)", path, stop) if stop < len(value) else ""
        return joined([shown, more])

    def _email(self, value: dict[str, Any], path: Path) -> SafeString:
        headers = [key for key in shapes.EMAIL_HEADERS if key in value]
        bodies = [key for key in shapes.EMAIL_BODIES if key in value][:1]
        return tag(
            "div",
            tag("dl", *(self._row(value, key, path) for key in headers), class_="record"),
            *(tag("div", self.render(value[key], (*path, key), value), class_="letter") for key in bodies),
            self.record(value, path, without=headers + bodies),
            class_="email",
        )

    def _table(self, value: list[dict[str, Any]], path: Path, start: int) -> SafeString:
        window = value[start : start + ITEMS_AT_ONCE] if self.source else value
        columns = list(dict.fromkeys(key for row in window for key in row))

        def line(index: int, row: dict[str, Any]) -> str:
            cells = (self.render(row[key], (*path, index, key), row) if key in row else "" for key in columns)
            return tag("tr", *(tag("td", cell) for cell in cells))

        rows, more = self._some(enumerate(value), len(value), path, start, line)
        head = tag("thead", tag("tr", *(tag("th", shapes.label(key), title=key) for key in columns)))
        table = tag("div", tag("table", head, tag("tbody", *rows)), class_="scroll records", tabindex=0)
        return joined([table if rows else "", more])

    def _conversation(self, value: list[dict[str, Any]], path: Path, start: int) -> SafeString:
        """From the end, since the latest messages explain the request."""
        messages, earlier = self._some(
            reversed(list(enumerate(value))),
            len(value),
            path,
            start,
            lambda index, message: self._message(message, (*path, index)),
            MESSAGES_AT_ONCE,
            "earlier",
        )
        return joined([earlier, tag("div", *reversed(messages), class_="conversation")])

    def _message(self, message: dict[str, Any], path: Path) -> SafeString:
        role, calls = str(shapes.role_of(message)), message.get("tool_calls")
        speaker = [role.capitalize(), *([" · ", str(message["name"])] if message.get("name") else [])]
        parts = [tag("p", *speaker, class_="speaker")]
        content = message["content"]
        is_result = role == "tool" and isinstance(content, str) and len(content) <= CHARACTERS_AT_ONCE
        if is_result and (result := shapes.written_out(content)):
            # All at once, since no link can lead into a text.
            self.budget -= len(content) // CHARACTERS_PER_UNIT
            parts.append(Renderer().render(result))
        elif content:
            parts.append(self.render(content, (*path, "content")))
        for index, call in enumerate(calls if isinstance(calls, list) else []):
            at = (*path, "tool_calls", index)
            if shapes.is_tool_call(call):
                arguments = self.render(call["args"], (*at, "args"))
                parts.append(tag("details", tag("summary", tag("code", call["name"])), arguments, class_="aside"))
            else:
                parts.append(self.render(call, at))
        parts.append(self.record(message, path, 0, [key for key in message if shapes.says_nothing(key, message[key])]))
        if self.source and message.keys() - {"role", "content"}:
            parts.append(self.link("All fields", path))
        return tag("div", *parts, class_=f"message {role}")


def _literal(value: Any) -> SafeString:
    if isinstance(value, int | float):
        return tag("span", json.dumps(value), class_="literal")
    empty: dict[type, str] = {str: "empty text", list: "empty list", dict: "no fields"}
    return tag("span", empty.get(type(value), "null"), class_="nothing")
