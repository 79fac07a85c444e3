from typing import Any

from django.http import QueryDict

from reviews import jsondata
from reviews.errors import Refusal
from reviews.formats.schemas import Schema, errors
from reviews.jsondata import ABSENT
from reviews.web.forms.fields import REQUIRED, Field, as_json


class Editor:
    """One value, edited through its fields or as JSON. All its state travels in the form."""

    def __init__(
        self, name: str, label: str, schema: Schema | None, original: Any, posted: QueryDict, required: bool = True
    ) -> None:
        self.name, self.label, self.schema, self.required = name, label, schema or {}, required
        self.base = posted.get(f"{name}:base", "")
        """The JSON that the fields start from, once the value has been edited as JSON."""
        self._build(jsondata.parse(self.base) if self.base else original, posted, f"{name}:json" in posted)
        if posted.get("do") == f"switch {name}":
            self._switch()

    def _build(self, value: Any, posted: QueryDict, in_json: bool) -> None:
        name, kind = (f"{self.name}:json", "json") if in_json else (self.name, "")
        self.root = Field(name, self.label, self.schema, value, posted, self.schema, required=self.required, kind=kind)
        self.in_json = in_json
        self.value = self.root.read()

    def _switch(self) -> None:
        if all(each.error in ("", REQUIRED) for each in self.root.walk()):
            self.base = "" if self.value is ABSENT else as_json(self.value)
            self._build(self.value, QueryDict(), not self.in_json)

    @property
    def can_switch(self) -> bool:
        return self.in_json or self.root.kind not in ("json", "any")

    @property
    def is_valid(self) -> bool:
        return not any(each.error for each in self.root.walk())

    def check(self) -> bool:
        """Whether the value passes the schema. Each fault is put beside its field."""
        was_read = self.is_valid
        for fault in errors(self.value, self.schema) if self.value is not ABSENT else []:
            if was_read or not fault.detail.endswith("is a required property"):
                self.blame(fault)
        return self.is_valid

    def blame(self, refusal: Refusal) -> None:
        """Put a refusal of `value.a.b` or `input.a.b` beside the field that is nearest to `a.b`."""
        place = (refusal.field or "").partition(".")[2]
        around = [each for each in self.root.walk() if f"{place}.".startswith(f"{jsondata.dotted(each.path)}.")]
        nearest = around[-1] if around else self.root
        is_exact = jsondata.dotted(nearest.path) == place
        nearest.error = nearest.error or (refusal.detail if is_exact else f"{place}: {refusal.detail}")
