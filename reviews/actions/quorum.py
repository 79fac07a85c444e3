"""Whether a person's decision is allowed by the review's terms, and who agrees with it."""

from dataclasses import replace

from reviews import jsondata, policy
from reviews.actions.change import Change
from reviews.audit.vocabulary import EventType
from reviews.errors import AlreadyVoted, Forbidden, Invalid, ReviewChanged
from reviews.formats import Vote
from reviews.models import Decision, Event, Review, Thread, Verdict, rules_of


def count(change: Change, review: Review, decision: Decision) -> tuple[list[Decision], bool]:
    """The decisions that stand for the same answer, this one among them if it counts, and whether they are enough."""
    if review.expires_at and review.expires_at <= change.now:
        raise ReviewChanged("This review has expired.")
    vote = Vote(decision.verdict, decision.value)
    reply = review.pause.reply(vote)
    is_no = decision.verdict == Verdict.ANSWER and review.pause.says_no(decision.value)
    if decision.verdict != Verdict.REJECT and not is_no:
        _check_approval(change, review, decision)
    if review.terms.require_comment and not decision.comment.strip():
        raise Invalid(f"The rule “{review.terms.rule}” asks for a comment with each decision.", field="comment")
    if decision.verdict == Verdict.REJECT:
        return [decision], True

    decision.agreement = jsondata.digest([reply, decision.ignore])
    standing = list(review.decisions.filter(counts=True)) if review.approvals_given else []
    if standing and standing[0].agreement != decision.agreement:
        review.decisions.update(counts=False)
        standing = []
    if any(each.user_id == decision.user_id for each in standing):
        raise AlreadyVoted(f"You have already approved this. It needs {review.approvals_needed} different people.")
    # An edit may call for approvers that its author is not among. It is then only a proposal for them.
    needs = review.terms.needs
    is_wanted = not needs or any(_speaks_for(queue, decision, review) for queue in needs)
    decision.counts = is_no or (is_wanted and not _is_excluded(review, decision))
    agreeing = standing + [decision] * decision.counts
    return agreeing, is_no or not _pass_on(change, review, agreeing)


def _check_approval(change: Change, review: Review, decision: Decision) -> None:
    if _is_excluded(review, decision):
        raise Forbidden("You requested this, so others must approve it. You can still reject it.")
    forbidden_by = review.terms.forbidden_by
    if decision.verdict == Verdict.ANSWER and (version := change.policy_version):
        vote, input = Vote(decision.verdict, decision.value), review.thread.input
        edited = policy.judge(rules_of(version), review.pause, pipeline=review.pipeline, input=input, vote=vote)
        forbidden_by = edited.forbidden_by
        _tighten(review, replace(edited, policy_version=version))
    if forbidden_by:
        raise Forbidden(f"The rule “{forbidden_by}” does not allow this. Edit it, or reject it.")


def _tighten(review: Review, edited: policy.Terms) -> None:
    """Terms only ever get stricter, so editing down and up again gains nothing."""
    was, queue = review.terms, review.queue
    now = policy.strictest(replace(edited, auto=None, forbidden_by=None), replace(was, forbidden_by=None))
    # These describe the question, and not the answer.
    kept = {name: getattr(was, name) for name in ("replies", "volatile", "matched", "forbidden_by")}
    review.set_terms(replace(now, **kept, rule=now.rule or was.rule, auto=None))
    # Those to whom it was escalated do not stand in for a queue that the edit has only now brought in.
    review.queue, review.reminded = queue, review.reminded and now.needs == was.needs
    review.save(update_fields=[*Review.TERMS_FIELDS, "reminded"])


def _speaks_for(queue: str, decision: Decision, review: Review) -> bool:
    user = decision.user
    assert user
    return user.is_admin or queue in user.queues or (review.reminded and review.terms.escalate_to in user.queues)


def _pass_on(change: Change, review: Review, agreeing: list[Decision]) -> bool:
    """Whether more approvals are needed. If so, the review is now in a queue that can give one."""
    given = {queue: sum(_speaks_for(queue, each, review) for each in agreeing) for queue in review.terms.needs}
    lacking = {queue: needed - given[queue] for queue, needed in review.terms.needs.items() if needed > given[queue]}
    review.approvals_needed = max(review.terms.approvals, len(agreeing) + sum(lacking.values()))
    is_escalated = review.reminded and review.queue == review.terms.escalate_to
    if lacking and review.queue not in lacking and not is_escalated:
        change.announce("updated", review)
        review.queue = next(iter(lacking))
        change.announce("opened", review)
    return len(agreeing) < review.approvals_needed


def _is_excluded(review: Review, decision: Decision) -> bool:
    return review.terms.exclude_requester and decision.by.casefold() in requesters(review)


def requesters(review: Review) -> set[str]:
    """Whoever started the thread or gave it a turn, and the one that it was started for."""
    turns = Event.objects.filter(thread=review.root_id, type__in=[EventType.THREAD_STARTED, EventType.THREAD_CONTINUED])
    named = Thread.objects.filter(pk=review.root_id).values_list("requested_by", flat=True)
    return {name.strip().casefold() for name in (*turns.values_list("actor", flat=True), *named)}
