"""What the API returns. The server describes its replies with these same classes."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Verdict = Literal["approve", "reject", "answer"]


class Decision(BaseModel):
    by: str
    verdict: Verdict
    value: Any
    comment: str
    at: datetime


class Approvals(BaseModel):
    needed: int
    given: int


class Review(BaseModel):
    id: str
    thread: str
    pipeline: str
    node: str
    kind: Literal["question", "approval", "tool_calls", "before", "after"]
    title: str
    payload: Any
    inputs: list[dict[str, Any]] = Field(
        description="At a breakpoint, the nodes that will run on an input of their own."
    )
    answer_schema: dict[str, Any] | None = Field(alias="schema")
    digest: str
    verdicts: list[Verdict]
    status: Literal["open", "decided", "applied", "withdrawn"]
    queue: str
    priority: Literal["low", "normal", "high", "urgent"]
    due_at: datetime | None
    expires_at: datetime | None
    rule: str | None
    doubts: list[str] = Field(description="Why a person decides, such as a rule that could not be evaluated.")
    approvals: Approvals
    decisions: list[Decision]
    replaces: str | None
    note: str = Field(description="Why the question is asked again.")
    repeats: list[str] = Field(description="Earlier reviews whose code runs again when this one is answered.")
    url: str
    created_at: datetime


class Thread(BaseModel):
    id: str
    key: str | None
    pipeline: str
    status: Literal["queued", "running", "paused", "completed", "rejected", "failed", "cancelled"]
    input: Any
    state: Any
    next: list[str]
    step: int | None
    error: str | None
    reviews: list[Review]
    parent: str | None
    branches: list[str]
    url: str
    created_at: datetime
