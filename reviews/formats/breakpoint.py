from typing import Any

from reviews.errors import Invalid
from reviews.formats.base import Format, Vote
from reviews.formats.schemas import Schema, record


class Breakpoint(Format):
    """`interrupt_before` or `interrupt_after`. The payload is the graph's state."""

    @property
    def reducers(self) -> list[str]:
        """The keys whose update goes through a reducer, and so may not simply replace their value."""
        return list((self.declared or {}).get("reducers", []))

    @property
    def inputs(self) -> list[dict[str, Any]]:
        """The tasks that will run on an input of their own, and not on the state: a Send's, or an @entrypoint's."""
        return list((self.declared or {}).get("inputs", []))

    @property
    def title(self) -> str:
        return f"Paused {self.kind} {self.node}"

    @property
    def schema(self) -> Schema:
        return record({}, ({} if self.inputs else {"update": {"type": "object"}}) | {"resume_data": {}})

    def reply(self, vote: Vote) -> Any:
        if self.inputs and isinstance(vote.value, dict) and "update" in vote.value:
            raise Invalid(
                f"The input of {self.inputs[0]['node']!r} is already fixed, so an edit would not reach it. "
                "Approve it as it is, or reject it.",
                field="value.update",
            )
        return super().reply(vote)

    def subjects(self, vote: Vote | None) -> list[tuple[str, Any]]:
        state = self.edited(self.payload, vote.value.get("update")) if vote else self.payload
        return [("", state), *(("", each["input"]) for each in self.inputs)]

    def approval(self, vote: Vote) -> Any:
        return {}


class Before(Breakpoint):
    name = kind = "before"


class After(Breakpoint):
    name = kind = "after"
