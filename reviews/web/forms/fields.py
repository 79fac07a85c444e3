"""The controls for one JSON value. A control whose text is untouched gives back the very value that it was given."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from reviews import jsondata
from reviews.errors import Invalid, Refusal
from reviews.formats.schemas import Schema
from reviews.jsondata import ABSENT, Path
from reviews.web.forms import schema as schemas
from reviews.web.forms.numbers import read_number
from reviews.web.rendering import shapes
from reviews.web.rendering.text import UNSEEN

REQUIRED = "This is required."
MOST_BYTES = 100_000
MOST_ITEMS = 200
DEEPEST = 8


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def unix_lines(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return re.sub(r"\r\n?", "\n", text)


@dataclass
class Field:
    name: str
    label: str
    schema: Schema
    original: Any
    posted: QueryDict
    root: Schema
    path: Path = ()
    required: bool = False
    room: int = MOST_BYTES
    kind: str = ""
    error: str = ""
    children: dict[Any, "Field"] = field(default_factory=dict)
    """By key, or for a list by its item's token: the original index, or a higher number for a new item."""

    def __post_init__(self) -> None:
        self.schema = schemas.simplified(self.schema, self.root)
        self.kind = self.kind or self._choose_kind()
        if self.kind == "object":
            self._add_properties()
        elif self.kind == "list":
            self._add_items()

    def _choose_kind(self) -> str:
        kind, size = schemas.kind_of(self.schema, self.original), self._size
        if kind in ("object", "list") and len(self.original or () if size else ()) > MOST_ITEMS:
            return "kept"
        if size > self.room and (self.path or kind != "object"):
            return "kept"
        if self.path == ("messages",) and self.original is ABSENT and kind in ("list", "any"):
            return "message"
        # An optional object that holds itself would unfold for ever.
        is_unborn = kind == "object" and not size and not self.required and len(self.path) > 1
        return "json" if is_unborn or (kind in ("object", "list") and len(self.path) >= DEEPEST) else kind

    @property
    def _size(self) -> int:
        return 0 if self.original is ABSENT or self.original is None else len(jsondata.canonical(self.original))

    def _add_properties(self) -> None:
        properties, held = schemas.part(self.schema, "properties", dict), self.original if self._size else {}
        keys, required = list(properties | held), schemas.part(self.schema, "required", list)
        room = self.room // len(keys) if self._size > self.room else self.room
        for number, key in enumerate(keys):
            schema = properties.get(key, self.schema.get("additionalProperties"))
            self.children[key] = self._child(number, key, schema, held.get(key, ABSENT), key in required, room)

    def _add_items(self) -> None:
        held = self.original if self._size else []
        tokens = list(range(len(held)))
        if self.name in self.posted:
            tokens = [int(each) for each in self.posted.getlist(self.name) if re.fullmatch("[0-9]{1,6}", each)]
        if self.posted.get("do") == f"add {self.name}":
            tokens.append(max([len(held) - 1, *tokens]) + 1)
        schema = self.schema.get("items") or (_schema_like(held[0]) if held else {})
        for token in tokens:
            if self.posted.get("do") != f"remove {self.name}.{token}":
                declared, value = (self.schema.get("items"), held[token]) if token < len(held) else (schema, ABSENT)
                self.children[token] = self._child(token, len(self.children), declared, value, True, self.room)

    def _child(self, number: int, key: str | int, schema: Any, value: Any, required: bool, room: int) -> "Field":
        label = shapes.label(key) if isinstance(key, str) else f"{self.label} {key + 1}"
        # A title that Pydantic made from the key says nothing more.
        title = schemas.part(schema, "title", str) if isinstance(schema, dict) and isinstance(key, str) else ""
        label = title if title and title.lower() != label.lower() else label
        path = (*self.path, key)
        return Field(f"{self.name}.{number}", label, schema, value, self.posted, self.root, path, required, room)

    @property
    def initial(self) -> str:
        if self.original is ABSENT or (self.original is None and self.kind not in ("choice", "json")):
            return ""
        if self.kind in ("text", "date"):
            return unix_lines(self.original).replace("\0", "\ufffd")
        return json.dumps(self.original) if self.kind == "choice" else as_json(self.original)

    @property
    def text(self) -> str:
        return unix_lines(self.posted.get(self.name, self.initial))

    @property
    def options(self) -> dict[str, str]:
        """The labels of a choice, by the JSON of their values."""
        values = schemas.choices(self.schema, self.original) + ([] if self.original is ABSENT else [self.original])
        words = {"true": "Yes", "false": "No", "null": "None"}
        return {(sent := json.dumps(each)): words.get(sent, str(each)) for each in values}

    @property
    def is_json(self) -> bool:
        return self.kind == "json" or self.posted.get(f"{self.name}:as") == "json"

    @property
    def is_long(self) -> bool:
        return self.kind in ("json", "any", "message") or "\n" in self.text + self.initial or len(self.initial) > 70

    @property
    def placeholder(self) -> str:
        default = self.schema.get("default") if self.original is ABSENT else None
        if default is not None:
            return f"Default: {self.options.get(json.dumps(default), default)}"
        return "".join(f"For example, {each}" for each in schemas.part(self.schema, "examples", list)[:1])

    @property
    def help(self) -> str:
        warning = "This holds hidden characters." if UNSEEN.search(self.text) else ""
        return f"{schemas.part(self.schema, 'description', str)} {warning}".strip()

    @property
    def complaint(self) -> str:
        """The error, except that nobody is told of a gap in a form that they are still filling in."""
        was_sent = "tried" in self.posted or self.posted.get("verdict") == "answer" or self.posted.get("do") == "send"
        return self.error if was_sent or self.error != REQUIRED else ""

    @property
    def members(self) -> list[tuple[Any, "Field"]]:
        """For templates, where a child named "items" would hide `children.items`."""
        return list(self.children.items())

    def walk(self) -> Iterator["Field"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    @property
    def is_touched(self) -> bool:
        if self.kind == "list" and list(self.children) != list(range(len(self.original) if self._size else 0)):
            return True
        if self.kind in ("object", "list"):
            return any(child.is_touched for child in self.children.values())
        return self.kind != "kept" and self.text != self.initial

    def read(self) -> Any:
        """The value, or ABSENT for none. A fault is left in `error`."""
        is_needed = self.required and self.original is ABSENT
        if not self.is_touched and not is_needed:
            return self.original
        if self.kind == "list":
            return [value for child in self.children.values() if (value := child.read()) is not ABSENT]
        if self.kind == "object":
            values = {key: child.read() for key, child in self.children.items()}
            order = [*(self.original if self._size else ()), *values]
            return {key: values[key] for key in order if values[key] is not ABSENT}
        try:
            return self._read_text() if self.text else self._read_blank()
        except Refusal as refusal:
            self.error = refusal.detail
            return self.original

    def _read_blank(self) -> Any:
        if self.kind == "text" and isinstance(self.original, str):
            return ""
        if self.schema.get("nullable"):
            return None
        if self.required and self.original is ABSENT and self.schema.get("type") == "object":
            return {}
        if self.required or not self.root:
            raise Invalid(REQUIRED)
        return ABSENT

    def _read_text(self) -> Any:
        if self.is_json or self.kind == "choice":
            return jsondata.parse(self.text)
        if self.kind == "number":
            number = read_number(self.text)
            if self.schema.get("type") == "integer":
                return int(number) if number == int(number) else number
            return float(number) if isinstance(self.original, float) and float(number) == number else number
        jsondata.check(self.text)
        if self.kind == "message":
            return [{"role": "user", "content": self.text}]
        is_crlf = isinstance(self.original, str) and 0 < self.original.count("\r\n") == self.original.count("\n")
        return self.text.replace("\n", "\r\n") if is_crlf else self.text


def _schema_like(example: Any) -> Schema:
    """For a new item of a list that has no schema: the shape of its neighbour."""
    if isinstance(example, dict):
        return {"type": "object", "properties": {key: _schema_like(value) for key, value in example.items()}}
    return {"type": schemas.TYPES[type(example)]} if example is not None else {}
