"""Whether a person's decision is allowed by the review's terms, and who agrees with it."""

from dataclasses import replace

from reviews import jsondata, policy
from reviews.actions.change import Change
from reviews.audit.vocabulary import EventType
from reviews.errors import AlreadyVoted, Forbidden, Invalid, ReviewChanged
from reviews.formats import Vote
from reviews.models import Decision, Event, Review, Thread, Verdict, rules_of


def count(change: Change, review: Review, decision: Decision) -> list[Decision]:
    """The decisions that stand for the same answer as this one, which is among them if it counts."""
    if review.expires_at and review.expires_at <= change.now:
        raise ReviewChanged("This review has expired.")
    vote = Vote(decision.verdict, decision.value)
    reply = review.pause.reply(vote)
    if decision.verdict == Verdict.REJECT:
        _check_comment(review, decision)
        return [decision]
    if _is_excluded(review, decision):
        raise Forbidden("You requested this, so others must approve it. You can still reject it.")

    forbidden_by, asked_in = review.terms.forbidden_by, review.queue
    if decision.verdict == Verdict.ANSWER and (version := change.policy_version):
        edited = policy.judge(
            rules_of(version), review.pause, pipeline=review.pipeline, input=review.thread.input, vote=vote
        )
        forbidden_by = edited.forbidden_by
        _tighten(change, review, replace(edited, policy_version=version))
    if forbidden_by:
        raise Forbidden(f"The rule “{forbidden_by}” does not allow this. Edit it, or reject it.")
    _check_comment(review, decision)

    # An edit may call for approvers that its author is not among. It is then only a proposal for them.
    assert decision.user
    in_queue = review.queue == asked_in or decision.user.is_admin or review.queue in decision.user.queues
    decision.counts = in_queue and not _is_excluded(review, decision)
    decision.agreement = jsondata.digest([reply, decision.ignore])
    standing = list(review.decisions.filter(counts=True)) if review.approvals_given else []
    if standing and (standing[0].agreement != decision.agreement or review.queue != asked_in):
        review.decisions.update(counts=False)
        standing = []
    if any(each.user_id == decision.user_id for each in standing):
        raise AlreadyVoted(f"You have already approved this. It needs {review.approvals_needed} different people.")
    return standing + [decision] * decision.counts


def _check_comment(review: Review, decision: Decision) -> None:
    if review.terms.require_comment and not decision.comment.strip():
        raise Invalid(f"The rule “{review.terms.rule}” asks for a comment with each decision.", field="comment")


def _tighten(change: Change, review: Review, edited: policy.Terms) -> None:
    """Terms only ever get stricter, so editing down and up again gains nothing."""
    was, asked_in = review.terms, review.queue
    if edited.rule == was.rule and not edited.doubts and edited.policy_version == was.policy_version:
        return
    now = policy.strictest(
        replace(edited, auto=None, forbidden_by=None), replace(was, queue=asked_in, forbidden_by=None)
    )
    # These describe the question, and not the answer.
    kept = {name: getattr(was, name) for name in ("replies", "volatile", "matched", "forbidden_by")}
    change.announce("updated", review)
    review.set_terms(replace(now, **kept, rule=now.rule or was.rule, auto=None))
    review.save(update_fields=Review.TERMS_FIELDS)
    if review.queue != asked_in:
        change.announce("opened", review)


def _is_excluded(review: Review, decision: Decision) -> bool:
    return review.terms.exclude_requester and decision.by.casefold() in requesters(review)


def requesters(review: Review) -> set[str]:
    """Whoever started the thread or gave it a turn, and the one that it was started for."""
    turns = Event.objects.filter(thread=review.root_id, type__in=[EventType.THREAD_STARTED, EventType.THREAD_CONTINUED])
    named = Thread.objects.filter(pk=review.root_id).values_list("requested_by", flat=True)
    return {name.strip().casefold() for name in (*turns.values_list("actor", flat=True), *named)}
