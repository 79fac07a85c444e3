"""The bodies of requests and replies."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from reviews.client.types import Review, Thread
from reviews.models import ReviewStatus, ThreadStatus, Verdict

Name = Annotated[str, Field(min_length=1, max_length=500)]
Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Start(Request):
    pipeline: Name = Field(examples=["refund"])
    input: Any = Field(examples=[{"order": "A-1042", "amount": 120}])
    key: Name | None = Field(None, description="Your own unique name for the thread.")
    context: Any = Field(None, description="Reaches the graph on every call. Stored encrypted, and never shown.")
    configurable: dict[str, Any] | None = Field(None, description="Likewise.")
    requested_by: Name | None = None
    interrupt_before: list[str] | str | None = Field(None, description='Node paths, or "*". Needs the admin role.')
    interrupt_after: list[str] | str | None = None


class NextTurn(Request):
    input: Any


class Retry(Request):
    ask_again: StrictBool = False


class Decide(Request):
    digest: str = Field(description="That of the review as you saw it.")
    verdict: Verdict
    value: Any = Field(None, description="For `answer` only.")
    comment: str | None = Field(None, max_length=20_000)
    ignore: list[str] | None = Field(None, description="JSON pointers to leaves that may differ when the node reruns.")


class Filters(BaseModel):
    status: Text = ""
    pipeline: Text = ""
    thread: UUID | None = None
    key: Text = ""
    q: Text = ""
    limit: int = Field(50, ge=1, le=1000)


class ThreadFilters(Filters):
    status: ThreadStatus | Literal[""] = ""
    cursor: UUID | None = None


class ReviewFilters(Filters):
    status: ReviewStatus | Literal[""] = ""
    cursor: UUID | None = None


class EventFilters(Filters):
    type: Text = ""
    cursor: int | None = Field(None, ge=0, lt=2**63)


class Decided(BaseModel):
    review: Review
    thread: Thread


class Event(BaseModel):
    id: str
    type: str
    at: datetime
    actor: str
    thread: UUID | None
    review: UUID | None
    data: Any


class Threads(BaseModel):
    items: list[Thread]
    next: str | None


class Reviews(BaseModel):
    items: list[Review]
    next: str | None


class Events(BaseModel):
    items: list[Event]
    next: str | None


class Problem(BaseModel):
    title: str
    status: int
    code: str
    detail: str
    field: str | None
