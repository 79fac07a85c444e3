"""Putting every way of logging in on the record, whichever form or provider it came through."""

from typing import Any

from allauth.account.adapter import get_adapter
from django.contrib.auth import signals
from django.http import HttpRequest

from reviews.actions.accounts import record_login
from reviews.actions.actor import Actor
from reviews.audit.vocabulary import EventType
from reviews.jsondata import storable
from reviews.models import User

STRANGER = Actor("system:login")


def connect() -> None:
    signals.user_logged_in.connect(_logged_in)
    signals.user_logged_out.connect(_logged_out)
    signals.user_login_failed.connect(_failed)


def _logged_in(request: HttpRequest, user: User, **details: Any) -> None:
    record_login(EventType.LOGIN_SUCCEEDED, user, _address(request), actor=Actor.of(user))


def _logged_out(request: HttpRequest, user: User | None, **details: Any) -> None:
    if user:
        record_login(EventType.LOGIN_ENDED, user, _address(request), actor=Actor.of(user))


def _failed(credentials: dict[str, Any], request: HttpRequest | None = None, **details: Any) -> None:
    # What was typed is not kept unless it names an account: people do type passwords into the wrong field.
    user = User.objects.filter(username__iexact=storable(str(credentials.get("username", "")))).first()
    record_login(EventType.LOGIN_FAILED, user, _address(request), actor=STRANGER)


def _address(request: HttpRequest | None) -> str | None:
    return get_adapter().get_client_ip(request) if request and "REMOTE_ADDR" in request.META else None
