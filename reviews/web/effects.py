"""In words: what a verdict will do, and what came of it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from reviews.formats import STOP, ToolCalls, Vote
from reviews.models import ACTIVE, Decision, Hold, Review, ReviewStatus, Thread, ThreadStatus, User
from reviews.web.votes import Votes

MEANINGS = {
    "approval": ("lets the graph go on with this as it stands", "tells the graph no, with your comment"),
    "tool_calls": ("runs every call as shown", "runs none, and tells the agent so"),
    "before": ("lets the graph go on", ""),
    "after": ("lets the graph go on", ""),
}
OF_ONE_CALL = ("runs the call as shown", "does not run it, and tells the agent so")
LONGEST_SHOWN = 2000


@dataclass
class Effect:
    meaning: str
    sends: str = ""
    """As JSON. Empty if the thread stops."""
    others: int = 0
    """The open reviews that a stop takes with it, among those that the reader may see."""


def effect(
    review: Review,
    verdict: str,
    user: User,
    value: Any = None,
    comment: str = "(your comment)",
    joins: Sequence[Decision] = (),
) -> Effect | None:
    """None if the review does not take this verdict. It `joins` the decisions that already agree with it."""
    if verdict not in review.pause.verdicts:
        return None
    names = ", ".join([*(each.by for each in joins), user.username])
    comments = "\n".join(filter(None, [*(each.comment for each in joins), comment]))
    reply = review.pause.reply(Vote(verdict, value, comments, names, str(review.pk)))
    if reply is STOP:
        visible = Review.objects.visible_to(user).open()
        others = visible.within(_furthest_stopped(review)).exclude(pk=review.pk).count()
        along = f", with {others} other review{pluralize(others)}" if others else ""
        return Effect(f"stops the thread{along}, and nothing more runs", others=others)
    sends = json.dumps(reply, ensure_ascii=False)
    if len(sends) > LONGEST_SHOWN:
        sends = f"{sends[:LONGEST_SHOWN]}… and {len(sends) - LONGEST_SHOWN:,} more characters"
    is_one_call = isinstance(review.pause, ToolCalls) and len(review.pause.calls) == 1
    meanings = OF_ONE_CALL if is_one_call else MEANINGS.get(review.kind)
    return Effect(meanings[verdict == "reject"] if meanings else f"sends {sends}", sends)


def _furthest_stopped(review: Review) -> Thread:
    """A named branch takes its parent with it."""
    thread = Thread.objects.light().get(pk=review.thread_id)
    while thread.parent_id and not thread.is_item:
        thread = Thread.objects.light().get(pk=thread.parent_id)
    return thread


def agreement(votes: Votes) -> Effect | None:
    """What Approve does: it joins the answer that stands, and may not be the last approval that is needed."""
    review, edit = votes.review, votes.edit
    others = [each for each in votes.agreed if each.user_id != votes.user.pk]
    found = effect(review, "answer" if edit else "approve", votes.user, edit and edit.value, joins=others)
    if found and edit:
        found.meaning = f"lets the graph go on with the {votes.noun} by {edit.by}"
    if found and (more := len(votes.missing) - 1) > 0:
        found.meaning = f"adds your approval, and nothing runs until {more} more {pluralize(more, 'agrees,agree')}"
    return found


@dataclass
class Outcome:
    words: str
    tone: str
    link: Review | Thread
    is_final: bool = True


def outcome(review: Review, user: User) -> Outcome:
    """What a review still waits for, or else where its thread has got to."""
    if review.is_open:
        missing = review.approvals_needed - review.approvals_given
        return Outcome(f"Stored. It waits for {missing} more {pluralize(missing, 'person,people')}.", "info", review)
    thread = Thread.objects.light().get(pk=review.thread_id)
    if thread.parent_id and thread.status == ThreadStatus.COMPLETED:
        thread = Thread.objects.light().get(pk=review.root_id)
    visible = Review.objects.visible_to(user).light()
    if successor := visible.filter(replaces=review).first():
        return Outcome(f"Asked again. {successor.note}", "warn", successor)
    if thread.status == ThreadStatus.FAILED:
        waits = " The decision is stored, and waits for a retry." if review.status == ReviewStatus.DECIDED else ""
        return Outcome(f"The thread failed: {(thread.error or '')[:300]}{waits}", "bad", thread)
    if thread.status in ACTIVE:
        if hold := Hold.objects.filter(pk=thread.pipeline).first():
            why = f": “{hold.reason}”" if hold.reason else ""
            return Outcome(f"Stored, but nothing runs while {hold.by} has {hold} on hold{why}.", "warn", thread)
        words = "Stored. The thread will resume…" if review.status == ReviewStatus.DECIDED else "Resumed, and running…"
        return Outcome(words, "info", thread, is_final=False)
    if thread.status == ThreadStatus.PAUSED:
        waiting = visible.open().within(thread).order_by("-pk").first()
        if waiting and review.closed_at and waiting.created_at > review.closed_at:
            return Outcome(f"Paused again: {waiting.title}", "warn", waiting)
        return Outcome("The thread waits for its other reviews or branches.", "info", thread)
    if thread.status == ThreadStatus.COMPLETED:
        return Outcome("The thread completed.", "good", thread)
    return Outcome(f"The thread was {thread.status}, and nothing more runs.", "neutral", thread)
