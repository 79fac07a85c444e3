"""Storing a decision, and closing its review once enough people agree."""

from typing import Any
from uuid import UUID

from reviews import jsondata, prepared
from reviews.actions import quorum
from reviews.actions.actor import Actor
from reviews.actions.change import Change, changing
from reviews.actions.refusals import auditing_refusal
from reviews.actions.stopping import stop
from reviews.audit.vocabulary import EventType
from reviews.differences import differences
from reviews.errors import AlreadyDecided, Claimed, Forbidden, Invalid, ReviewChanged
from reviews.formats import STOP, Vote
from reviews.jsondata import ABSENT
from reviews.models import Decision, Review, ReviewStatus, ThreadStatus, Verdict, load_review
from reviews.models.fields import Words

PAST_TENSE = {"approve": "approved", "reject": "rejected", "answer": "answered"}
COUNTED = ("approvals_given", "approvals_needed", "claimed_by", "claimed_until")


def decide(
    review_id: UUID,
    verdict: str,
    *,
    digest: str,
    actor: Actor,
    value: Any = ABSENT,
    comment: str = "",
    ignore: list[str] | None = None,
) -> Review:
    """Store a decision on the review whose digest the actor saw. The review stays open if it needs more of them."""
    ignore = sorted(set(ignore or ()))
    jsondata.check({"value": value, "comment": comment, "ignore": ignore})
    with auditing_refusal(review_id, verdict, actor), changing() as change:
        review = lock_open_review(change, review_id, actor)
        if review.digest != digest:
            raise ReviewChanged("That digest is not this review's. Load the review again, and check what it asks.")
        if review.is_claimed and actor.user and review.claimed_by_id != actor.user.pk:
            raise Claimed(f"{review.claimed_by} has claimed this review. Ask them to release it.")
        if verdict == Verdict.ANSWER and value is ABSENT:
            raise Invalid("An answer needs a value.", field="value")
        value = None if value is ABSENT else value
        if verdict != Verdict.ANSWER and value is not None:
            raise Invalid(f"'{verdict}' sends no value. To send one, use the verdict 'answer'.", field="value")
        if strays := set(ignore) - set(ignorable(review)) if ignore else None:
            raise Invalid(f"{min(strays)!r} is not a value that differs from the replaced review.", field="ignore")

        decision = Decision(
            user=actor.user, by=actor.name, verdict=verdict, value=value, comment=comment, ignore=ignore
        )
        _store(change, review, decision, *quorum.count(change, review, decision), actor)
    return review


def decide_by_rule(change: Change, review: Review, verdict: str, actor: Actor, comment: str = "") -> None:
    decision = Decision(by=actor.name, verdict=verdict, comment=comment)
    _store(change, review, decision, [decision], True, actor)


def _store(
    change: Change, review: Review, decision: Decision, agreeing: list[Decision], is_final: bool, actor: Actor
) -> None:
    decision.review, decision.at = review, change.now
    prepared.insert(decision)
    review.approvals_given = 0 if decision.verdict == Verdict.REJECT else len(agreeing)
    review.claimed_by = review.claimed_until = None
    changed = [*COUNTED]
    if said := [each for each in (decision.comment, decision.value) if each]:
        review.words = Words.extended("words", said)
        changed.append("words")
    vote = {name: getattr(decision, name) for name in ("verdict", "value", "comment", "ignore")}
    record = vote | review.rule_reference | {"digest": review.digest}
    if not is_final:
        prepared.update(review, [*changed, "queue"])
        approvals = {"needed": review.approvals_needed, "given": len(agreeing)}
        change.record(EventType.REVIEW_VOTED, review, actor, **record, approvals=approvals, queue=review.queue)
        change.announce("updated", review)
        return

    names, comments = (
        ", ".join(each.by for each in agreeing),
        "\n".join(filter(None, (each.comment for each in agreeing))),
    )
    reply = review.pause.reply(Vote(decision.verdict, decision.value, comments, names, str(review.pk)))
    effect = {"stops": True} if reply is STOP else {"sends": reply}
    change.record(EventType.REVIEW_DECIDED, review, actor, **record, **effect)
    _close(change, review, reply, decision.ignore, changed, actor)


def _close(change: Change, review: Review, reply: Any, ignore: list[str], changed: list[str], actor: Actor) -> None:
    thread, volatile = review.thread, review.terms.volatile
    review.status, review.closed_at = ReviewStatus.APPLIED if reply is STOP else ReviewStatus.DECIDED, change.now
    if reply is not STOP:
        review.reply = {"value": reply, "digest": review.digest}
        if ignore or volatile:
            review.reply["allow"] = {"ignore": ignore, "volatile": volatile}
            review.reply["digest"] = review.pause.digest(ignore, volatile)
    prepared.update(review, ["status", "closed_at", "reply", *changed])
    change.announce("closed", review)
    if reply is STOP:
        stop(change, thread, ThreadStatus.REJECTED, actor)
        return
    if review.kind in ("before", "after") and "resume_data" in reply:
        change.update(thread, resume_data={"value": reply["resume_data"]})
    change.wake(thread)


def lock_open_review(change: Change, review_id: UUID, actor: Actor) -> Review:
    """The review, if this actor may decide it and nobody has. It is read under its thread's lock, so that holds."""
    change.lock_where(
        "id = ANY((SELECT ARRAY[root_id, thread_id] FROM reviews_review WHERE id = %s)::uuid[])", review_id
    )
    review = load_review(review_id, actor.user)
    review.thread = change.lock(review.thread_id)
    if not actor.can_decide:
        if actor.user and actor.user.can_decide:
            raise Forbidden("This token cannot decide. Make one with `hitl token NAME --decide`.")
        raise Forbidden("Your role cannot decide reviews.")
    if review.status == ReviewStatus.WITHDRAWN:
        reason = review.events.filter(type=EventType.REVIEW_WITHDRAWN).latest("pk").data or {}
        raise ReviewChanged(f"This review was withdrawn. {reason.get('reason', '')}".strip())
    if not review.is_open:
        winner = review.decisions.latest("at")
        is_edit = winner.verdict == Verdict.ANSWER and review.kind != "question"
        raise AlreadyDecided(
            f"{winner.by} has already {'decided' if is_edit else PAST_TENSE[winner.verdict]} this review."
        )
    return review


def ignorable(review: Review) -> list[str]:
    """The JSON pointers of the leaves that differ from the replaced review: only these may be let through."""
    if review.replaces is None:
        return []
    return [each.pointer for each in differences(review.replaces.payload, review.payload) if each.is_leaf]
