"""One review: its page, and deciding, claiming and commenting."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from reviews.actions import claims, comments
from reviews.actions.actor import Actor
from reviews.errors import Forbidden, Invalid, Refusal
from reviews.jsondata import ABSENT
from reviews.models import Decision, Review, Verdict
from reviews.web.forms.fields import unix_lines
from reviews.web.http import Request, is_scripted
from reviews.web.inbox import Listing
from reviews.web.pane import Pane
from reviews.web.votes import Overtaken, Votes, decide_as_seen


def review(request: Request, id: UUID) -> HttpResponse:
    found = Review.objects.visible_to(request.user).select_related("claimed_by").filter(pk=id).first()
    if found is None:
        return _moved(request, id)
    pane = Pane(found, request.user, request.POST)
    if request.method != "POST":
        return _show(request, pane)
    if not request.user.can_decide:
        raise Forbidden("Your role cannot decide or comment on reviews.")
    try:
        if "verdict" in request.POST:
            if _decide(request, pane).is_open and is_scripted(request):
                return HttpResponse(status=202)
        elif request.POST.get("do") == "comment":
            comments.comment(id, unix_lines(request.POST.get("comment", "")), actor=Actor.of(request.user))
        else:
            # The form's other buttons only rearrange it.
            return _show(request, pane)
    except Refusal as refusal:
        pane.review.refresh_from_db(fields=["status", "claimed_by", "claimed_until", "approvals_needed"])
        pane.votes, pane.is_overtaken = Votes(found, request.user), isinstance(refusal, Overtaken)
        pane.refusal = refusal.detail if refusal.field == "comment" else str(refusal)
        # To a script this is a form to show, like any other. Browsers would log a 4xx as an error.
        return _show(request, pane, 200 if is_scripted(request) else refusal.status)
    return _done(request, pane.review)


def _decide(request: Request, pane: Pane) -> Review:
    verdict = request.POST["verdict"]
    value: Any = ABSENT
    if verdict == "false":
        verdict, value = Verdict.ANSWER, False
    elif verdict == Verdict.ANSWER and pane.is_armed:
        if (value := pane.form.value) is ABSENT:
            raise Invalid("Nothing was sent. See what the form says, and send it again.")
        if pane.form.fingerprint not in ("", request.POST.get("seen")):
            raise Invalid("Nothing was sent yet. Check your changes, then send them.")
    return decide_as_seen(
        pane.review,
        verdict,
        digest=request.POST.get("digest", ""),
        seen=request.POST.get("agreement", ""),
        user=request.user,
        value=value,
        comment=unix_lines(request.POST.get("comment", "")),
        ignore=pane.ignored,
    )


@require_POST
def claim(request: Request, id: UUID) -> HttpResponse:
    actor, wish = Actor.of(request.user), request.POST.get("do")
    if wish == "renew":
        claims.renew(id, actor=actor)
    elif wish == "release":
        claims.release(id, actor=actor)
    else:
        to = request.POST.get("to", "").replace("\0", "") if wish == "hand" else None
        claims.claim(id, actor=actor, to=to, take=wish == "take")
    return _done(request, Review(pk=id))


def outcome(request: Request, id: UUID) -> HttpResponse:
    found = Review.objects.visible_to(request.user).light().filter(pk=id).first()
    if found is None:
        return _moved(request, id, is_toast=True)
    return render(
        request, "review/outcome.html", {"review": found, "pane": Pane(found, request.user), "is_toast": True}
    )


def _moved(request: Request, id: UUID, is_toast: bool = False) -> HttpResponse:
    """An edit or an escalation can take a review out of sight of someone who voted on it, or who has it open."""
    queue = Decision.objects.filter(review=id, user=request.user).values_list("review__queue", flat=True).first()
    # An open page is told the same of an id that never existed, so this gives nothing away.
    if request.method == "POST" or not (queue or request.headers.get("X-Fragment") == "live"):
        raise Http404
    template = "review/moved.html" if is_toast or is_scripted(request) else "inbox/page.html"
    return render(request, template, {"moved_to": queue, "is_toast": is_toast, "listing": Listing(request)})


def _show(request: Request, pane: Pane, status: int = 200) -> HttpResponse:
    template = "review/pane.html" if is_scripted(request) else "inbox/page.html"
    context = {"review": pane.review, "pane": pane, "listing": Listing(request)}
    return render(request, template, context | {"part": request.headers.get("X-Fragment", "all")}, status=status)


def _done(request: Request, review: Review) -> HttpResponse:
    if is_scripted(request):
        return HttpResponse(status=204)
    return redirect(review.get_absolute_url() + Listing(request).query)
