import enum
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from reviews import jsondata
from reviews.errors import Invalid
from reviews.formats.schemas import Schema, validate

# LangChain gives each new message a random id, so a node that builds one would never ask the same question twice.
RANDOM_MESSAGE_ID = re.compile(rb'"id":"lc_(run-+)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-\d+)?"')


class Stop(enum.Enum):
    """The graph receives nothing: its thread ends as rejected."""

    STOP = enum.auto()


STOP = Stop.STOP


@dataclass(frozen=True)
class Vote:
    verdict: str
    value: Any = None
    comment: str = ""
    by: str = ""
    key: str = ""


@dataclass
class Format(ABC):
    """One pause, as the graph raised it. `declared` is the JSON Schema that the graph gave for the answer."""

    payload: Any
    declared: Schema | None = None
    node: str = ""
    replies: dict[str, Any] = field(default_factory=dict)
    """What a rule says that a plain interrupt receives, by verdict."""

    name: ClassVar[str]
    kind: ClassVar[str]

    @classmethod
    def recognises(cls, payload: Any) -> bool:
        return False

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def schema(self) -> Schema | None:
        """What the value of an `answer` must pass."""
        return self.declared

    @property
    def verdicts(self) -> list[str]:
        return ["approve", "reject", "answer"]

    @abstractmethod
    def approval(self, vote: Vote) -> Any: ...

    def rejection(self, vote: Vote) -> Any:
        return STOP

    def answer(self, vote: Vote) -> Any:
        return vote.value

    def says_no(self, answer: Any) -> bool:
        """Whether a valid answer is only a rejection in the graph's own words."""
        return self.rejection(Vote("reject")) is False and answer is False

    def subjects(self, vote: Vote | None) -> list[tuple[str, Any]]:
        """What would be acted on, for the policy to judge: tools' names, or "", each with its data after any edit."""
        return [("", self.edited(self.payload, vote.value) if vote else self.payload)]

    @staticmethod
    def edited(data: Any, edit: Any) -> Any:
        """A graph may take the keys of a dict answer in place of those that it showed."""
        return data | edit if isinstance(data, dict) and isinstance(edit, dict) else data

    def reply(self, vote: Vote) -> Any:
        """What the graph receives for this vote, or STOP."""
        if vote.verdict not in self.verdicts:
            raise Invalid(f"This review takes {' or '.join(self.verdicts)}.", field="verdict")
        if vote.verdict == "answer":
            validate(vote.value, self.schema)
            return self.answer(vote)
        return self.approval(vote) if vote.verdict == "approve" else self.rejection(vote)

    def digest(self, ignore: Sequence[str] = (), volatile: Sequence[str] = ()) -> str:
        shown = jsondata.canonical(
            [self.name, self.node, jsondata.masked(self.payload, ignore, volatile), self.declared]
        )
        return hashlib.sha256(RANDOM_MESSAGE_ID.sub(b'"id":null', shown)).hexdigest()
