from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import langgraph.types
from langgraph.config import get_config
from pydantic import BaseModel, ConfigDict, StrictBool, WithJsonSchema, WrapValidator

from reviews import jsondata


@dataclass(frozen=True)
class Answer:
    approved: bool
    data: Any
    """What to act on: the data that was asked about, or the reviewer's edit of it."""
    comment: str
    by: str
    key: str
    """The same on every retry. Use it as the idempotency key of the action."""

    def __bool__(self) -> bool:
        return self.approved


class _Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    approved: StrictBool
    data: Any = None
    comment: str = ""
    by: str = ""
    key: str = ""


def ask(
    title: str,
    data: Any = None,
    *,
    description: str | None = None,
    schema: type | dict[str, Any] | None = None,
    show: dict[str, str] | None = None,
) -> Answer:
    """Pause until a person approves, edits or rejects `data`.

    Under bare LangGraph, resume with `True`, `False`, or a dict of the fields of `Answer`.
    """
    payload = {"type": "approval", "title": title, "data": data, "description": description, "show": show or {}}
    is_model = isinstance(data, BaseModel) or hasattr(data, "__dataclass_fields__")
    if schema is None and is_model:
        schema = type(data)

    def to_answer(sent: Any, validate: Callable[[Any], Any]) -> Answer:
        reply = _Reply.model_validate({"approved": sent} if isinstance(sent, bool) else sent)
        chosen = data
        if "data" in reply.model_fields_set:
            typed = validate(reply.data)
            chosen = typed if is_model else reply.data
        key = reply.key or jsondata.digest([get_config()["configurable"]["checkpoint_ns"], jsondata.jsonable(payload)])
        return Answer(reply.approved, chosen, reply.comment, reply.by, key)

    # Checking the edit inside `interrupt` lets a bad one be corrected. An error after it would stick to the thread.
    checked = Annotated[Any, WithJsonSchema(schema)] if isinstance(schema, dict) else schema or Any
    reply_type: Any = Annotated[checked, WrapValidator(to_answer)]
    return langgraph.types.interrupt(payload, response_schema=reply_type)  # type: ignore[no-any-return]
