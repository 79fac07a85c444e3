"""Who agrees on which answer so far, and deciding only on top of the answer that a page showed."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.utils.text import get_text_list

from reviews.actions import decisions, quorum
from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.errors import Refusal, ReviewChanged
from reviews.jsondata import ABSENT
from reviews.models import Decision, Review, User, Verdict
from reviews.web import verdicts

AGREE, ORIGINAL = "approve", "original"
"""What a page's approving buttons ask for: the answer that stands, or what the graph proposed whatever stands."""


class Overtaken(ReviewChanged):
    """The answer that stands is not the one that the page showed."""


def load_votes(reviews: Collection[Review]) -> None:
    """For a list. A value can be large, and only that of tool calls is needed to say what was decided."""
    voted, decisions = [each for each in reviews if each.may_have_decisions], Decision.objects.defer("comment")
    calls = [each for each in voted if each.kind == "tool_calls"]
    others = [each for each in voted if each.kind != "tool_calls"]
    prefetch_related_objects(calls, Prefetch("decisions", decisions))
    prefetch_related_objects(others, Prefetch("decisions", decisions.defer("value")))


def last_word(review: Review) -> str:
    """What the latest decision did, if there is one."""
    if not (review.may_have_decisions and (votes := list(review.decisions.all()))):
        return ""
    return verdicts.past_tense(votes[-1].verdict, review.kind, votes[-1].value if review.kind == "tool_calls" else None)


@dataclass
class Votes:
    review: Review
    user: User

    @cached_property
    def all(self) -> list[Decision]:
        return list(self.review.decisions.all())

    @property
    def latest(self) -> Decision | None:
        return self.all[-1] if self.all else None

    @property
    def agreed(self) -> list[Decision]:
        return [each for each in self.all if each.counts]

    @property
    def missing(self) -> range:
        return range(self.review.approvals_needed - len(self.agreed))

    @property
    def edit(self) -> Decision | None:
        """The latest decision, if it sends a value of its own."""
        return self.latest if self.latest and self.latest.verdict == Verdict.ANSWER else None

    @property
    def is_original(self) -> bool:
        return not self.edit and not (self.latest and self.latest.ignore)

    @property
    def noun(self) -> str:
        return "answer" if self.review.kind == "question" else "edit"

    @property
    def is_mine(self) -> bool:
        return any(each.user_id == self.user.pk for each in self.agreed)

    @cached_property
    def excluded(self) -> list[str]:
        """The requesters, if the rule keeps them from approving."""
        names = quorum.requesters(self.review) if self.review.terms.exclude_requester else ()
        return sorted(name for name in names if name and not name.startswith(("trigger:", "system:")))

    @property
    def is_requester(self) -> bool:
        return self.user.username.casefold() in self.excluded

    @property
    def obstacle(self) -> str:
        """Why this person cannot approve the answer that stands."""
        if self.is_requester:
            return "You requested this, so others must approve it. You can still reject it."
        if self.is_mine:
            return "You have approved this, so it now waits for someone else. You can still reject it."
        if self.review.terms.forbidden_by and not self.edit:
            return f"The rule “{self.review.terms.forbidden_by}” does not allow this. Edit it, or reject it."
        return ""

    @property
    def deciders(self) -> str:
        """Of a closed review: the people whose decision held. Empty if a rule or a deadline closed it."""
        if not self.latest or not self.latest.user_id:
            return ""
        held = [self.latest] if self.latest.verdict == Verdict.REJECT else self.agreed
        return get_text_list([each.by for each in held], "and")

    @property
    def has_expired(self) -> bool:
        return self.latest is not None and self.latest.by == "system:deadline"


def decide_as_seen(
    review: Review, wish: str, *, seen: str, user: User, ignore: list[str], value: Any = ABSENT, **fields: str
) -> Review:
    """`seen` is the agreement of the latest decision that the page showed, or empty if it showed none."""
    with changing() as change:
        # The lock keeps another edit from getting in between this check and the decision.
        change.lock(review.thread_id)
        latest = Review.objects.open().filter(pk=review.pk).exists() and review.decisions.last()
        if latest and wish != Verdict.REJECT:
            is_plain = wish == AGREE and not seen and latest.verdict == Verdict.APPROVE and not latest.ignore
            if (seen != latest.agreement and not is_plain) or (ignore and sorted(ignore) != latest.ignore):
                raise Overtaken(f"Nothing was sent: {latest.by} gave another answer meanwhile. Check it first.")
            ignore = [] if wish == ORIGINAL else latest.ignore
            if wish == AGREE:
                wish, value = latest.verdict, latest.value
        verdict = Verdict.APPROVE if wish == ORIGINAL else wish
        try:
            return decisions.decide(review.pk, verdict, actor=Actor.of(user), value=value, ignore=ignore, **fields)
        except Refusal as error:
            # Raised in here, it would roll back its own audit event.
            refusal = error
    raise refusal
