"""What a decision amounts to. An `answer` may be an edit, a reply, or a yes or no to each tool call."""

from typing import Any

from django.db.models import Q

from reviews.actions.decisions import PAST_TENSE
from reviews.formats import FORMATS
from reviews.formats.tools import choices_in
from reviews.models import Verdict

EDITED, IN_PART = "approved with an edit", "approved in part"
# The types of a call's decision, in the middleware's words and in Agent Inbox's.
RUNS, REFUSES = {"approve", "accept", "edit"}, {"reject", "ignore"}


def past_tense(verdict: str, kind: str, value: Any) -> str:
    if verdict != Verdict.ANSWER or kind == "question":
        return PAST_TENSE[verdict]
    if kind != "tool_calls":
        return EDITED
    if value is None:  # It was erased.
        return PAST_TENSE[verdict]
    types = {each["type"] for each in choices_in(value)}
    if types <= RUNS:
        return EDITED if "edit" in types else "approved"
    return IN_PART if types & RUNS else "rejected" if types <= REFUSES else "answered"


def _answers_to(*kinds: str) -> Q:
    return Q(verdict=Verdict.ANSWER, review__format__in=[name for name, each in FORMATS.items() if each.kind in kinds])


def _has(types: set[str]) -> Q:
    # Quotes inside a text are escaped, so only an edit's arguments could imitate this, and an edit runs anyway.
    return Q(value__regex=f'"type":"({"|".join(sorted(types))})"')


# The same distinctions, as conditions on decisions.
APPROVALS = (
    Q(verdict=Verdict.APPROVE) | _answers_to("approval", "before", "after") | (_answers_to("tool_calls") & _has(RUNS))
)
REJECTIONS = Q(verdict=Verdict.REJECT) | (
    _answers_to("tool_calls") & _has(REFUSES) & ~_has(RUNS | {"respond", "response"})
)
