"""Bringing an account into line with what the single sign-on provider says of its owner."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from reviews.actions.accounts import add_user, change_user, set_active
from reviews.actions.actor import Actor
from reviews.errors import Forbidden, Invalid
from reviews.models import Role, User

PROVIDER = Actor("system:sso")


def account_of(claims: dict[str, Any]) -> User | None:
    """By issuer and subject alone. A name or an email address is whatever its owner typed at the provider."""
    return User.objects.filter(subject=_subject(claims)).first()


def sign_on(claims: dict[str, Any]) -> User:
    oidc, user = settings.OIDC, account_of(claims)
    assert oidc
    claimed = _claim(claims, oidc["groups_claim"])
    theirs = {each for each in (claimed if isinstance(claimed, list) else [claimed]) if isinstance(each, str)}
    role = next((role for role in Role.values if theirs.intersection(oidc["roles"].get(role, ()))), None)
    if user and not user.is_active and not user.lapsed:
        raise Forbidden("Your account is deactivated. An admin can reactivate it.")
    if role is None:
        if user:
            set_active(user, False, lapsed=True, actor=PROVIDER)
        if claimed is None:
            raise Forbidden(f"The provider sent no “{oidc['groups_claim']}” claim, so you have no role here.")
        raise Forbidden("None of your groups has a role in this console. Ask an admin for access.")

    mapping = oidc["groups"] or {name: [name] for name in Group.objects.values_list("name", flat=True)}
    groups = sorted(name for name, sources in mapping.items() if theirs.intersection(sources))
    email = _email(claims)
    if user is None:
        name = str(_claim(claims, oidc["name_claim"]) or email)
        if not name:
            raise Invalid(f"The provider sent no “{oidc['name_claim']}” claim to name your account by.")
        return add_user(name, role, groups=groups, password=None, email=email, subject=_subject(claims), actor=PROVIDER)
    with transaction.atomic():
        change_user(user, role=role, groups=groups, email=email, actor=PROVIDER)
        if user.lapsed:
            set_active(user, True, actor=PROVIDER)
    return user


def _subject(claims: dict[str, Any]) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _claim(claims: Any, name: str) -> Any:
    """A name with dots may be one claim, or a path such as realm_access.roles."""
    if not isinstance(claims, dict):
        return None
    first, _, rest = name.partition(".")
    return claims[name] if name in claims else _claim(claims.get(first), rest)


def _email(claims: dict[str, Any]) -> str:
    email = str(claims.get("email"))
    try:
        validate_email(email)
    except ValidationError:
        return ""
    return "" if claims.get("email_verified") in (False, "false") else email
