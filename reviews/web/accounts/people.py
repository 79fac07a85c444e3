"""Everyone's accounts, and the groups. Admins change them, and auditors read."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import Group
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from reviews.actions import accounts, two_factor
from reviews.actions.actor import Actor, require_admin
from reviews.errors import Forbidden
from reviews.jsondata import storable
from reviews.models import Role, User
from reviews.web.accounts.pages import CREDENTIAL_FORMS, Handler, chosen, credentials, respond, typed
from reviews.web.http import Request, first_page, parameter


@login_required
def people(request: Request) -> HttpResponse:
    _authorise(request)

    def context() -> dict[str, Any]:
        users = User.objects.filter(username__gt=parameter(request, "after")).order_by("username")
        if text := parameter(request, "q"):
            users = users.filter(Q(username__icontains=text) | Q(email__icontains=text) | Q(role=text))
        if group := parameter(request, "group"):
            users = users.filter(groups__name=group)
        users = users.annotate(uses_totp=Exists(Authenticator.objects.filter(user=OuterRef("pk"))))
        rows, has_more = first_page(users.prefetch_related("groups"))
        groups = Group.objects.annotate(size=Count("user", filter=Q(user__is_active=True))).prefetch_related("queues")
        return {"people": rows, "has_more": has_more} | _choices(request, groups, "add_user", [])

    return respond(request, request.user, "accounts/people.html", LIST_FORMS, context)


@login_required
def person(request: Request, id: int) -> HttpResponse:
    _authorise(request)
    user = get_object_or_404(User, pk=id)

    def context() -> dict[str, Any]:
        joined = list(user.groups.values_list("name", flat=True))
        return credentials(user) | _choices(request, Group.objects.all(), "change", joined)

    return respond(request, user, "accounts/person.html", PERSON_FORMS, context)


def _authorise(request: Request) -> None:
    if not request.user.sees_everything:
        raise Forbidden("Only admins and auditors can open this page.")
    if request.method == "POST":
        require_admin(Actor.of(request.user))


def _choices(request: Request, groups: Any, form: str, joined: list[str]) -> dict[str, Any]:
    ticked = request.POST.getlist("groups") if request.POST.get("do") == form else joined
    return {"roles": Role.values, "groups": groups.order_by("name"), "ticked": ticked}


def _details(request: Request) -> dict[str, Any]:
    groups = Group.objects.filter(name__in=map(storable, request.POST.getlist("groups"))).order_by("name")
    return {
        "role": typed(request, "role"),
        "email": typed(request, "email"),
        "groups": [group.name for group in groups],
        "actor": Actor.of(request.user),
    }


def _add_user(request: Request, admin: User) -> str:
    user = accounts.add_user(typed(request, "name"), password=request.POST.get("password") or None, **_details(request))
    return f"Added {user} as {user.role}." + ("" if user.can_log_in else " It has no password, so only tokens work.")


def _add_group(request: Request, admin: User) -> str:
    accounts.add_group(name := typed(request, "name"), actor=Actor.of(admin))
    return f"Added the group {name}."


def _remove_group(request: Request, admin: User) -> str:
    accounts.remove_group(group := chosen(request, Group.objects.all()), actor=Actor.of(admin))
    return f"Removed the group {group}."


def _change(request: Request, user: User) -> str:
    accounts.change_user(user, **_details(request))
    return f"Saved {user}."


def _deactivate(request: Request, user: User) -> str:
    accounts.set_active(user, False, actor=Actor.of(request.user))
    return f"{user} is deactivated. Their sessions and tokens have ended."


def _reactivate(request: Request, user: User) -> str:
    accounts.set_active(user, True, actor=Actor.of(request.user))
    return f"{user} is active again."


def _set_password(request: Request, user: User) -> str:
    accounts.set_password(user, request.POST.get("password", ""), actor=_another_admin(request, user))
    return f"{user} has a new password. Their sessions have ended."


def _reset_two_factor(request: Request, user: User) -> str:
    two_factor.disable(user, actor=_another_admin(request, user))
    return f"{user} can set up two-factor login afresh. Their sessions have ended."


def _another_admin(request: Request, user: User) -> Actor:
    """These forms do not ask for the current password or code."""
    if request.user == user:
        raise Forbidden("Change that on your own account's page.")
    return Actor.of(request.user)


LIST_FORMS: dict[str, Handler] = {"add_user": _add_user, "add_group": _add_group, "remove_group": _remove_group}
PERSON_FORMS = CREDENTIAL_FORMS | {
    "change": _change,
    "deactivate": _deactivate,
    "reactivate": _reactivate,
    "password": _set_password,
    "reset_two_factor": _reset_two_factor,
}
