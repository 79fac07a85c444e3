"""The kinds of pause. Each module recognises one, describes it, and turns a verdict into what the graph receives."""

from typing import Any

from reviews.formats.agent_inbox import AgentInbox
from reviews.formats.approval import Approval
from reviews.formats.base import STOP, Format, Vote
from reviews.formats.breakpoint import After, Before
from reviews.formats.middleware import BatchedCalls, SingleCall
from reviews.formats.question import Question
from reviews.formats.tools import Call, ToolCalls

__all__ = ["FORMATS", "STOP", "Call", "Format", "ToolCalls", "Vote", "recognise"]

FORMATS: dict[str, type[Format]] = {
    each.name: each for each in (Approval, BatchedCalls, SingleCall, AgentInbox, Question, Before, After)
}


def recognise(payload: Any) -> type[Format]:
    return next(each for each in FORMATS.values() if each.recognises(payload))
