"""Where logging in differs from allauth's own."""

from datetime import timedelta
from typing import Any

from allauth.account import forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.account.stages import LoginStage
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from reviews.models import User
from reviews.models.fields import Secret


def must_enrol(user: User) -> bool:
    return settings.TOTP_REQUIRED and not user.has_two_factor


def _fix_the_sessions_end(request: HttpRequest) -> None:
    """As a date. Django counts a number of seconds afresh from each write, which any session's holder can cause."""
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))


class LoginForm(forms.LoginForm):  # type: ignore[misc]
    def login(self, request: HttpRequest, redirect_url: str | None = None) -> HttpResponse:
        """allauth's form sets an expiry of its own, after the adapter has."""
        response: HttpResponse = super().login(request, redirect_url)
        _fix_the_sessions_end(request)
        return response


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        """Pages and sockets both come through here, so a session from before TOTP was required opens neither."""
        user: User | None = super().get_user(user_id)
        return None if user and must_enrol(user) else user


class EnrolStage(LoginStage):  # type: ignore[misc]
    key = urlname = "two_factor"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return redirect(self.urlname) if must_enrol(self.login.user) else None, True


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        _fix_the_sessions_end(request)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page that follows already shows that one has logged in or out."""

    def get_login_stages(self) -> list[str]:
        return [*super().get_login_stages(), f"{__name__}.{EnrolStage.__name__}"]


class TwoFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return Secret().encode(text.encode())

    def decrypt(self, encrypted_text: str) -> str:
        return Secret().decode(encrypted_text).decode()

    def get_totp_label(self, user: User) -> str:
        return user.username
