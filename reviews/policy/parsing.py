"""Reading a policy file. Whatever is wrong with one is refused with its line."""

import bisect
import contextlib
import functools
import re
import tomllib
from typing import Annotated, Any, Literal, NoReturn

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from reviews import jsondata
from reviews.cel import Expression
from reviews.errors import Invalid

VARIABLES = ("pipeline", "node", "kind", "tool", "data", "payload", "input")
PRIORITIES = ("low", "normal", "high", "urgent")
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
DEFAULT_QUEUE = "default"


def _seconds(text: Any) -> int:
    if not isinstance(text, str) or not re.fullmatch(r"(\s*\d+\s*[smhdw])+\s*", text):
        raise ValueError('write a duration like "30s", "15m", "4h", "2d" or "1h30m"')
    return sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)\s*(\w)", text))


Name = Annotated[str, Field(min_length=1, max_length=150)]
Seconds = Annotated[int, BeforeValidator(_seconds), Field(gt=0, le=520 * UNITS["w"])]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Queue(Table):
    groups: list[Name]


class Rule(Table):
    name: Name
    when: str = "true"
    queue: Name = DEFAULT_QUEUE
    approvals: int = Field(1, ge=1, le=100)
    priority: Literal["low", "normal", "high", "urgent"] = "normal"
    due: Seconds | None = None
    expire: Seconds | None = None
    escalate_to: Name | None = None
    auto: Literal["approve", "reject"] | None = None
    exclude_requester: bool = False
    require_comment: bool = False
    approve_with: JsonValue = None
    reject_with: JsonValue = None
    volatile: list[Annotated[str, Field(pattern=r"^(/([^~/]|~[01])*)+$")]] = []

    @functools.cached_property
    def condition(self) -> Expression:
        return Expression(self.when, VARIABLES)


class Rules(Table):
    queues: dict[Name, Queue] = {}
    rules: list[Rule] = []


@functools.lru_cache(16)
def parse(text: str) -> Rules:
    try:
        document = tomllib.loads(text)
        policy = Rules.model_validate(document)
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"This is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            table: type[Table] = Rules if len(first["loc"]) == 1 else Rule if first["loc"][0] == "rules" else Queue
            problem = f"there is no such key. The keys are: {', '.join(table.model_fields)}"
        _refuse(text, first["loc"][:3], problem)
    if DEFAULT_QUEUE in policy.queues:
        _refuse(text, ("queues", DEFAULT_QUEUE), "that queue is open to every reviewer, and takes no groups")
    for index, rule in enumerate(policy.rules):
        if fault := _fault(rule, policy, index):
            _refuse(text, ("rules", index, fault[0]), fault[1])
    return policy


def _fault(rule: Rule, policy: Rules, index: int) -> tuple[str, str] | None:
    queues = [DEFAULT_QUEUE, *policy.queues]
    for key in ("queue", "escalate_to"):
        if getattr(rule, key) not in (None, *queues):
            return key, f"there is no queue {getattr(rule, key)!r}. The queues are: {', '.join(queues)}"
    try:
        jsondata.check({"approve_with": rule.approve_with, "reject_with": rule.reject_with})
        Expression(rule.when, VARIABLES, "when")
    except Invalid as error:
        return str(error.field).partition(".")[0], error.detail
    if any(earlier.name == rule.name for earlier in policy.rules[:index]):
        return "name", "an earlier rule has this name, and the audit log must tell them apart"
    if rule.auto and rule.approvals > 1:
        return "auto", "a rule is either automatic or needs several approvals"
    if rule.escalate_to and not rule.due:
        return "escalate_to", "it needs `due`, to say when"
    if rule.due and rule.expire and rule.expire <= rule.due:
        return "expire", "it must be later than `due`"
    return None


def _refuse(text: str, path: tuple[str | int, ...], problem: str) -> NoReturn:
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in path)
    raise Invalid(f"Line {_line_of(text, path)}, {place}: {problem.rstrip('.')}.") from None


def _line_of(text: str, path: tuple[str | int, ...]) -> int:
    """tomllib keeps no positions, so this finds the shortest start of the file that has the path, or its table."""
    lines = text.splitlines(keepends=True)

    def depth(count: int) -> int:
        for end in range(count, len(lines) + 1):  # A value may go on over several lines.
            with contextlib.suppress(tomllib.TOMLDecodeError):
                found: Any = tomllib.loads("".join(lines[:end]))
                for reached, part in enumerate(path):
                    try:
                        found = found[part]
                    except (LookupError, TypeError):
                        return reached
                break
        return len(path)

    return bisect.bisect_left(range(len(lines) + 1), depth(len(lines)), key=depth)
