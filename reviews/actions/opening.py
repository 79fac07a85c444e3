"""Opening a review under the policy that is in force."""

from dataclasses import replace
from typing import Any

from reviews import policy, prepared
from reviews.actions.actor import WORKER, Actor
from reviews.actions.change import Change
from reviews.actions.decisions import decide_by_rule
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.formats import Vote
from reviews.models import FINISHED, Review, Thread, rules_of

SHOWN = ("node", "kind", "title", "payload", "declared", "digest", "queue")


def open_reviews(change: Change, thread: Thread, reviews: list[Review], input: Any) -> None:
    for review in reviews:
        review.thread, review.created_at = thread, change.now
        if change.policy_version:
            _judge(review, change.policy_version, input)
        prepared.insert(review)
        shown = {name: getattr(review, name) for name in SHOWN} | review.rule_reference
        terms = {"approvals": review.approvals_needed, "auto": review.terms.auto, "doubts": review.terms.doubts}
        change.record(EventType.REVIEW_OPENED, review, WORKER, **shown, **terms, replaces=review.replaces_id)
        change.announce("opened", review)
    for review in reviews:
        if review.terms.auto and thread.status not in FINISHED:
            actor = Actor(f"rule:{review.terms.rule}", via=review.rule_reference)
            decide_by_rule(change, review, review.terms.auto, actor)


def _judge(review: Review, version: int, input: Any) -> None:
    terms = policy.judge(rules_of(version), review.pause, pipeline=review.pipeline, input=input)
    review.set_terms(replace(terms, policy_version=version))
    if terms.auto == "approve" and (doubt := _why_not_automatic(review)):
        review.set_terms(replace(review.terms, auto=None, doubts=[doubt]))


def _why_not_automatic(review: Review) -> str | None:
    # A question that changes on every run would otherwise be approved and replaced for ever.
    if review.replaces_id:
        return "It replaces an earlier review, so a person decides."
    try:
        review.pause.reply(Vote("approve"))
    except Invalid:
        return f"The rule “{review.terms.rule}” would approve this, but it needs an answer."
    return None
