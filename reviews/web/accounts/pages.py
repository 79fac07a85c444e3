"""What one's own page and the pages about other people share."""

from collections.abc import Callable, Mapping
from typing import Any

from allauth.usersessions.models import UserSession
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from reviews.actions import accounts
from reviews.actions.actor import Actor
from reviews.errors import Malformed, NotFound, Refusal
from reviews.jsondata import storable
from reviews.models import User
from reviews.web.http import Request

Handler = Callable[[Request, User], str | dict[str, Any]]
"""Does what one form asks, to that account. Returns a message, or secrets that the page shows this once."""


def respond(
    request: Request, user: User, template: str, handlers: Mapping[str, Handler], context: Callable[[], dict[str, Any]]
) -> HttpResponse:
    """A page of several forms, each named by its button's `do`."""
    shown: dict[str, Any] = {}
    status = 200
    if request.method == "POST":
        if (do := request.POST.get("do", "")) not in handlers:
            raise Malformed("This page has no such form.")
        try:
            outcome = handlers[do](request, user)
        except Refusal as refusal:
            user.refresh_from_db()
            shown, status = {"refusal": refusal, "posted": {do: request.POST}}, refusal.status
        else:
            if isinstance(outcome, str):
                messages.success(request, outcome)
                return redirect(request.path)
            shown = outcome
    return render(request, template, context() | shown, status=status)


def typed(request: Request, name: str) -> str:
    return storable(request.POST.get(name, "")).strip()


def chosen(request: Request, rows: QuerySet[Any]) -> Any:
    try:
        return rows.get(pk=typed(request, "id"))
    except (rows.model.DoesNotExist, ValueError, ValidationError):
        raise NotFound("That is gone already.") from None


def credentials(user: User) -> dict[str, Any]:
    return {
        "person": user,
        "tokens": user.tokens.filter(revoked_at=None).order_by("-created_at"),
        "sessions": sorted(UserSession.objects.purge_and_list(user), key=lambda each: each.created_at, reverse=True),
    }


def _issue_token(request: Request, user: User) -> dict[str, Any]:
    label, can_decide = typed(request, "label"), "decide" in request.POST
    return {"token": accounts.issue_token(user, can_decide=can_decide, label=label, actor=Actor.of(request.user))}


def _revoke_token(request: Request, user: User) -> str:
    token = chosen(request, user.tokens.all())
    accounts.revoke_token(token, actor=Actor.of(request.user))
    return f"The token {token} no longer works."


def _revoke_session(request: Request, user: User) -> str:
    accounts.revoke_session(chosen(request, accounts.sessions_of(user)), actor=Actor.of(request.user))
    return "That session has ended."


CREDENTIAL_FORMS: dict[str, Handler] = {
    "issue_token": _issue_token,
    "revoke_token": _revoke_token,
    "revoke_session": _revoke_session,
}
