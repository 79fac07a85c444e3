"""One verdict on several reviews: first a page that shows all that it covers, then one with each result."""

from dataclasses import dataclass, field
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from reviews.actions import decisions
from reviews.errors import Forbidden, Invalid, Malformed, Refusal
from reviews.models import Review, User
from reviews.web import effects
from reviews.web.forms.fields import unix_lines
from reviews.web.http import Request
from reviews.web.inbox import Listing
from reviews.web.rendering import proposals
from reviews.web.votes import Votes, decide_as_seen

MOST_AT_ONCE = 100
VALUES_PER_REVIEW = 100


@dataclass
class Item:
    review: Review
    obstacle: str = ""
    missing: int = 0
    """The approvals that it still needs, after this one."""
    effect: effects.Effect | None = None
    cards: list[proposals.Card] = field(default_factory=list)


@require_POST
def bulk(request: Request) -> HttpResponse:
    if not request.user.can_decide:
        raise Forbidden("Your role cannot decide reviews.")
    verdict, is_confirmed = request.POST.get("verdict", ""), "confirmed" in request.POST
    try:
        pairs = (each.partition(" ") for each in request.POST.getlist("review"))
        digests = {UUID(id): digest for id, _, digest in pairs}
    except ValueError:
        raise Malformed("The selection cannot be read. Select the reviews again.") from None
    if verdict not in ("approve", "reject") or not 0 < len(digests) <= MOST_AT_ONCE:
        raise Invalid(f"Select from 1 to {MOST_AT_ONCE} reviews, then approve or reject them.")
    visible = Review.objects.visible_to(request.user).filter(pk__in=digests).order_by("-priority", "pk")
    if is_confirmed:
        items = [_decide(request, review, verdict, digests[review.pk]) for review in visible.light()]
    else:
        items = [_preview(review, verdict, request.user) for review in visible]
    context = {"items": items, "verdict": verdict, "done": decisions.PAST_TENSE[verdict], "listing": Listing(request)}
    counts = {"covered": sum(not item.obstacle for item in items), "lost": len(digests) - len(items)}
    context["needs_comment"] = any(item.effect and item.review.terms.require_comment for item in items)
    return render(request, "inbox/bulk.html", context | counts | {"is_confirmed": is_confirmed})


def _preview(review: Review, verdict: str, user: User) -> Item:
    if not review.is_open:
        return Item(review, "It is no longer open.")
    if review.is_claimed and review.claimed_by != user:
        return Item(review, f"{review.claimed_by} has claimed it.")
    if verdict == "approve" and (review.replaces_id or review.repeats or review.terms.doubts):
        return Item(review, "It comes with a warning, so approve it on its own page.")
    votes = Votes(review, user)
    if verdict == "approve" and votes.obstacle:
        return Item(review, votes.obstacle)
    if verdict == "approve" and votes.latest and not votes.is_original:
        return Item(review, f"{votes.latest.by} has changed it, so approve it on its own page.")
    if effect := effects.agreement(votes) if verdict == "approve" else effects.effect(review, verdict, user):
        return Item(review, effect=effect, cards=proposals.cards(review, VALUES_PER_REVIEW))
    return Item(review, "It needs an answer of its own.")


def _decide(request: Request, review: Review, verdict: str, digest: str) -> Item:
    comment = unix_lines(request.POST.get("comment", ""))
    try:
        now = decide_as_seen(review, verdict, seen="", user=request.user, ignore=[], digest=digest, comment=comment)
    except Refusal as refusal:
        return Item(review, refusal.detail)
    return Item(review, missing=now.approvals_needed - now.approvals_given if now.is_open else 0)
