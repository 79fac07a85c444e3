"""Everything that a review's page shows, each part worked out only if the template comes to it."""

from dataclasses import dataclass, field
from functools import cached_property

from django.http import QueryDict

from reviews.actions import claims
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.jsondata import ABSENT
from reviews.models import Event, Review, Thread, User
from reviews.web import effects, history
from reviews.web.forms.answers import AnswerForm, answer_form
from reviews.web.rendering import proposals, shapes
from reviews.web.rendering.changes import Change, changes, edits
from reviews.web.rendering.text import tag
from reviews.web.rendering.values import Renderer
from reviews.web.starters import starters
from reviews.web.votes import Votes

ACTIVITY = [
    each for each in EventType if each.startswith("review.") and each not in ("review.opened", "review.applied")
]
MOST_FIELDS_UNASKED = 40


@dataclass
class Pane:
    review: Review
    user: User
    posted: QueryDict = field(default_factory=QueryDict)
    refusal: str = ""
    is_overtaken: bool = False

    @cached_property
    def votes(self) -> Votes:
        return Votes(self.review, self.user)

    @cached_property
    def thread(self) -> Thread:
        return Thread.objects.light().get(pk=self.review.thread_id)

    @property
    def starter(self) -> str:
        return starters([self.thread])[0]

    @property
    def cards(self) -> list[proposals.Card]:
        return [] if self.thread.erased_at else proposals.cards(self.review)

    @property
    def is_mine(self) -> bool:
        return self.review.is_claimed and self.review.claimed_by_id == self.user.pk

    @property
    def is_armed(self) -> bool:
        return self.review.is_open and self.user.can_decide and (self.is_mine or not self.review.is_claimed)

    @property
    def colleagues(self) -> list[str]:
        return list(claims.deciders(self.review).exclude(pk=self.user.pk).values_list("username", flat=True))

    @cached_property
    def approve(self) -> effects.Effect | None:
        return effects.agreement(self.votes)

    @property
    def offers_original(self) -> bool:
        is_barred = self.votes.is_requester or self.review.terms.forbidden_by
        return not self.votes.is_original and "approve" in self.review.pause.verdicts and not is_barred

    @cached_property
    def reject(self) -> effects.Effect | None:
        return effects.effect(self.review, "reject", self.user)

    @property
    def is_plain_question(self) -> bool:
        return self.review.kind == "question" and self.review.declared is None

    @property
    def shows_form(self) -> bool:
        # What was typed into it stays on the page, even when someone else has decided meanwhile.
        if not self.review.is_open and not self.posted:
            return False
        # Two buttons say all that there is to say to a yes-or-no question.
        verdicts = self.review.pause.verdicts
        is_yes_or_no = self.review.kind == "question" and "approve" in verdicts and not self.is_plain_question
        return "answer" in verdicts and not is_yes_or_no and not self.votes.is_requester

    @cached_property
    def form(self) -> AnswerForm:
        return answer_form(self.review.pause, QueryDict() if self.posted.get("do") == "discard" else self.posted)

    @property
    def is_editing(self) -> bool:
        is_form_button = self.posted.get("do") not in (None, "comment", "restore", "discard")
        return self.approve is None or self.posted.get("verdict") == "answer" or is_form_button

    @property
    def is_form_deferred(self) -> bool:
        """Most reviews are never edited, so a long form is drawn only when someone opens it."""
        return not self.is_editing and not self.posted and self.form.size > MOST_FIELDS_UNASKED

    @cached_property
    def answer(self) -> effects.Effect | None:
        """None while the form has a fault."""
        if not self.posted or self.form.value is ABSENT:
            return None
        try:
            return effects.effect(self.review, "answer", self.user, self.form.value, self.posted.get("comment", ""))
        except Invalid:
            return None

    @cached_property
    def replaced(self) -> Review | None:
        visible = Review.objects.visible_to(self.user)
        return visible.filter(pk=self.review.replaces_id).first() if self.review.replaces_id else None

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.replaced.payload, self.review.payload) if self.replaced else []

    @property
    def can_ignore(self) -> bool:
        """Later approvers agree to the first one's choice."""
        return self.is_armed and not self.votes.latest

    @property
    def ignored(self) -> list[str]:
        return self.posted.getlist("ignore")

    @property
    def repeats(self) -> list[Review]:
        return list(Review.objects.visible_to(self.user).light().filter(pk__in=self.review.repeats).order_by("pk"))

    @cached_property
    def outcome(self) -> effects.Outcome:
        return effects.outcome(self.review, self.user)

    @cached_property
    def edits(self) -> list[Change]:
        edit = None if self.thread.erased_at else self.votes.edit
        return edits(self.review.pause, edit.value) if edit else []

    @property
    def edited_cards(self) -> list[proposals.Card]:
        if not self.votes.edit or not self.edits or self.review.kind == "question":
            return []
        return proposals.edited_cards(self.review.pause, self.votes.edit.value, f"/values/edit/{self.votes.edit.pk}/")

    @cached_property
    def activity(self) -> list[history.Entry]:
        events = Event.objects.visible_to(self.user).filter(thread=self.review.thread_id, type__in=ACTIVITY)
        return list(history.entries(history.latest(events)[0]))

    @property
    def state_version(self) -> str:
        """A page that already has this version of the context is not sent it again."""
        return f"{self.thread.turn}.{self.thread.step}.{self.thread.status}"

    @property
    def context(self) -> list[tuple[str, str]]:
        """The conversation so far, and the rest of the state."""
        state, renderer = self.thread.state, Renderer(f"/values/thread/{self.thread.pk}/", budget=400)
        # At a breakpoint the state is the review itself.
        if state is None or (self.review.is_open and self.review.kind in ("before", "after")):
            return []
        if not isinstance(state, dict):
            return [("State", renderer.render(state))]
        talks = [key for key in state if shapes.is_conversation(state[key])][:1]
        latest = (tag("div", renderer.render(state[key], (key,))) for key in talks)
        parts = [("Conversation", tag("div", each, class_="from-the-end", tabindex=0)) for each in latest]
        return [part for part in (*parts, ("State", renderer.state(state, without=talks) if state else "")) if part[1]]
