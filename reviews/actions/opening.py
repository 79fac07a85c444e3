"""Opening a review under the policy that is in force."""

from dataclasses import replace
from typing import Any

from django.conf import settings

from reviews import policy, prepared
from reviews.actions.actor import WORKER, Actor
from reviews.actions.change import Change
from reviews.actions.decisions import decide_by_rule
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid
from reviews.formats import Vote
from reviews.models import FINISHED, Decision, Review, Thread, rules_of

SHOWN = ("node", "kind", "title", "payload", "declared", "digest", "queue")


def open_reviews(change: Change, thread: Thread, reviews: list[Review], input: Any) -> None:
    is_runaway = bool(reviews and change.policy_version) and _runs_unattended(thread)
    for review in reviews:
        review.thread, review.created_at = thread, change.now
        if change.policy_version:
            _judge(review, change.policy_version, input, is_runaway)
        prepared.insert(review)
        shown = {name: getattr(review, name) for name in SHOWN} | review.rule_reference
        terms = {"approvals": review.approvals_needed, "auto": review.terms.auto, "doubts": review.terms.doubts}
        change.record(EventType.REVIEW_OPENED, review, WORKER, **shown, **terms, replaces=review.replaces_id)
        change.announce("opened", review)
    for review in reviews:
        if review.terms.auto and thread.status not in FINISHED:
            actor = Actor(f"rule:{review.terms.rule}", via=review.rule_reference)
            decide_by_rule(change, review, review.terms.auto, actor)


def _judge(review: Review, version: int, input: Any, is_runaway: bool) -> None:
    terms = policy.judge(rules_of(version), review.pause, pipeline=review.pipeline, input=input)
    review.set_terms(replace(terms, policy_version=version))
    doubt = _why_not_automatic(review) if terms.auto == "approve" else None
    if terms.auto and is_runaway:
        doubt = f"Rules have decided this thread's last {settings.STEP_LIMIT:,} reviews, so a person decides."
    if doubt:
        review.set_terms(replace(review.terms, auto=None, doubts=[doubt]))


def _runs_unattended(thread: Thread) -> bool:
    """Each pause starts the count of steps again, so a loop through an automatic rule would never meet the limit."""
    if thread.chain_length < settings.STEP_LIMIT:
        return False
    latest = Decision.objects.filter(review__thread=thread).order_by("-at")[: settings.STEP_LIMIT]
    return list(latest.values_list("user", flat=True)) == [None] * settings.STEP_LIMIT


def _why_not_automatic(review: Review) -> str | None:
    # A question that changes on every run would otherwise be approved and replaced for ever.
    if review.replaces_id:
        return "It replaces an earlier review, so a person decides."
    try:
        review.pause.reply(Vote("approve"))
    except Invalid:
        return f"The rule “{review.terms.rule}” would approve this, but it needs an answer."
    return None
