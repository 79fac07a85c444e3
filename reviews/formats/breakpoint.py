from typing import Any

from reviews.formats.base import Format, Vote
from reviews.formats.schemas import Schema, record


class Breakpoint(Format):
    """`interrupt_before` or `interrupt_after`. The payload is the graph's state."""

    @property
    def reducers(self) -> list[str]:
        """The keys whose update goes through a reducer, and so may not simply replace their value."""
        return (self.declared or {}).get("reducers", [])

    @property
    def title(self) -> str:
        return f"Paused {self.kind} {self.node}"

    @property
    def schema(self) -> Schema:
        return record({}, {"update": {"type": "object"}, "resume_data": {}})

    def subjects(self, vote: Vote | None) -> list[tuple[str, Any]]:
        return [("", self.edited(self.payload, vote.value.get("update")) if vote else self.payload)]

    def approval(self, vote: Vote) -> Any:
        return {}


class Before(Breakpoint):
    name = kind = "before"


class After(Breakpoint):
    name = kind = "after"
