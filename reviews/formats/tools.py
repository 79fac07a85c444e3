from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reviews.formats.base import STOP, Format, Vote
from reviews.formats.money import currency_of, money
from reviews.formats.schemas import Schema

CHOICES = ("approve", "edit", "reject", "respond")


def choices_in(answer: Any) -> list[dict[str, Any]]:
    """Each call's decision, from a valid answer in any of the formats."""
    return answer if isinstance(answer, list) else list(answer.get("decisions", [answer]))


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    description: str
    allowed: list[str]
    """Among CHOICES."""
    args_schema: Schema

    @property
    def summary(self) -> str:
        """Enough to tell it from another call of its tool in a list."""
        amounts = {
            key: f"{amount} {currency}"
            for key, value in self.args.items()
            if (currency := currency_of(key, self.args)) and (amount := money(value, currency))
        }
        shown = (self.args | amounts | {"currency": None} if amounts else self.args).values()
        short = [str(each) for each in shown if type(each) in (str, int, float) and 0 < len(str(each)) <= 30]
        return f"{self.tool} ({', '.join(short[:3])})" if short else self.tool


class ToolCalls(Format):
    """Tool calls that an agent wants to make. Each is approved, edited, rejected or answered in the tool's place."""

    kind = "tool_calls"

    @classmethod
    def recognises(cls, payload: Any) -> bool:
        try:
            calls = cls(payload).calls
        except (KeyError, TypeError, AttributeError, ValueError):
            return False
        return bool(calls) and all(isinstance(call.tool, str) and isinstance(call.args, dict) for call in calls)

    @cached_property
    def calls(self) -> list[Call]:
        return self.read_calls()

    @abstractmethod
    def read_calls(self) -> list[Call]: ...

    @abstractmethod
    def decision(self, call: Call, choice: str, detail: Any = None) -> Any:
        """One call's decision in the graph's words. `detail` is the edited arguments, or the message."""

    @abstractmethod
    def arguments(self, answer: Any) -> list[dict[str, Any] | None]:
        """What each call would run with under a valid answer, or None if it would not run."""

    def says_no(self, answer: Any) -> bool:
        return {each["type"] for each in choices_in(answer)} == {self.decision(self.calls[0], "reject")["type"]}

    def subjects(self, vote: Vote | None) -> list[tuple[str, Any]]:
        arguments = self.arguments(vote.value) if vote else [call.args for call in self.calls]
        return [(call.tool, args) for call, args in zip(self.calls, arguments, strict=True) if args is not None]

    def join(self, decisions: list[Any]) -> Any:
        """The whole answer, from one decision for each call."""
        return decisions

    @property
    def title(self) -> str:
        return f"Run {', '.join(call.summary for call in self.calls)}"

    @property
    def verdicts(self) -> list[str]:
        return super().verdicts if self._all_allow("approve") else ["reject", "answer"]

    def approval(self, vote: Vote) -> Any:
        return self.join([self.decision(call, "approve") for call in self.calls])

    def rejection(self, vote: Vote) -> Any:
        if not self._all_allow("reject"):
            return STOP
        return self.join([self.decision(call, "reject", vote.comment) for call in self.calls])

    def _all_allow(self, choice: str) -> bool:
        return all(choice in call.allowed for call in self.calls)
