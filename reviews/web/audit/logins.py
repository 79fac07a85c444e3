"""Putting every way of logging in on the record, whichever form or provider it came through."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.mfa.signals import authentication_failed
from django.contrib.auth import signals
from django.http import HttpRequest

from reviews.actions.accounts import record_login, record_logout
from reviews.actions.actor import Actor
from reviews.audit.vocabulary import EventType
from reviews.jsondata import storable
from reviews.models import User

STRANGER = Actor("system:login")


def connect() -> None:
    signals.user_logged_in.connect(_logged_in)
    signals.user_logged_out.connect(_logged_out)
    signals.user_login_failed.connect(_failed)
    authentication_failed.connect(_wrong_code)


def _logged_in(request: HttpRequest, user: User, **details: Any) -> None:
    record_login(EventType.LOGIN_SUCCEEDED, user, _address(request), actor=Actor.of(user))


def _logged_out(request: HttpRequest, user: User | None, **details: Any) -> None:
    if user:
        record_logout(user, request.session.session_key, _address(request))


def _failed(credentials: dict[str, Any], request: HttpRequest | None = None, **details: Any) -> None:
    # What was typed is not kept unless it names an account: people do type passwords into the wrong field.
    user = User.objects.filter(username__iexact=storable(str(credentials.get("username", "")))).first()
    refused(request, user, "Wrong name or password, or a deactivated account.")


def _wrong_code(request: HttpRequest, user: User, **details: Any) -> None:
    refused(request, user, "Wrong two-factor code.")


def refused(request: HttpRequest | None, user: User | None, reason: str) -> None:
    record_login(EventType.LOGIN_FAILED, user, _address(request), actor=STRANGER, reason=reason)


def _address(request: HttpRequest | None) -> str | None:
    return get_adapter().get_client_ip(request) if request and "REMOTE_ADDR" in request.META else None
