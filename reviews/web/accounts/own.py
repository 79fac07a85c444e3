"""One's own account: password, two-factor login, email, tokens and sessions."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.stages import LoginStageController
from allauth.mfa.adapter import get_adapter as get_two_factor_adapter
from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import clear_totp_secret
from allauth.usersessions.models import UserSession
from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render

from reviews.actions import accounts, two_factor
from reviews.actions.actor import Actor
from reviews.errors import Invalid, RateLimited, Refusal
from reviews.models import User
from reviews.web.accounts.adapters import EnrolStage
from reviews.web.accounts.pages import CREDENTIAL_FORMS, Handler, credentials, respond
from reviews.web.http import Request


@login_required
def account(request: Request) -> HttpResponse:
    user = request.user

    def context() -> dict[str, Any]:
        codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
        return credentials(user) | {
            "codes_left": codes and len(codes.wrap().get_unused_codes()),
            "totp_required": settings.TOTP_REQUIRED,
            "sends_email": bool(settings.MAIL_SERVER),
        }

    return respond(request, user, "accounts/own.html", FORMS, context)


def enrol(request: Request) -> HttpResponse:
    """Reached from one's own page, or as the last step of a login where two-factor is required."""
    stage = None if request.user.is_authenticated else LoginStageController.enter(request, EnrolStage.key)
    user = stage.login.user if stage else request.user
    if not user.is_authenticated:
        return redirect_to_login(request.path)
    if user.has_two_factor:
        return redirect("account")
    needs_password = not stage and user.has_usable_password()
    form, refusal = ActivateTOTPForm(data=request.POST or None, user=user), None
    if form.is_bound:
        try:
            if needs_password:
                _check_password(request, user)
            _check(form)
            codes = two_factor.enable(user, form.secret, keep_session=request.session.session_key)
        except Refusal as error:
            refusal = error
        else:
            clear_totp_secret(request)
            onward = stage.exit()["Location"] if stage else "/accounts/"
            return render(request, "accounts/recovery.html", {"codes": codes, "onward": onward})
    adapter = get_two_factor_adapter()
    context = {
        "qr": adapter.build_totp_svg(adapter.build_totp_url(user, form.secret)),
        "secret": form.secret,
        "is_login": bool(stage),
        "needs_password": needs_password,
        "refusal": refusal,
    }
    return render(request, "accounts/enrol.html", context, status=refusal.status if refusal else 200)


def _change_password(request: Request, user: User) -> str:
    if request.POST.get("new") != request.POST.get("again"):
        raise Invalid("The two new passwords differ.")
    _check_password(request, user)
    new, session = request.POST.get("new", ""), request.session.session_key
    accounts.set_password(user, new, actor=Actor.of(user), keep_session=session)
    update_session_auth_hash(request, user)
    UserSession.objects.create_from_request(request)  # The session has a new key.
    return "Your password is changed, and your other sessions have ended."


def _switch_email(request: Request, user: User) -> str:
    wanted = request.POST.get("wanted") == "on"
    accounts.set_wants_email(user, wanted, actor=Actor.of(user))
    return f"Your email is turned {'on' if wanted else 'off'}."


def _disable_two_factor(request: Request, user: User) -> str:
    _check(AuthenticateForm(data=request.POST, user=user))
    two_factor.disable(user, actor=Actor.of(user))
    return "The old authenticator app and recovery codes no longer work."


def _renew_codes(request: Request, user: User) -> dict[str, Any]:
    _check(AuthenticateForm(data=request.POST, user=user))
    return {"codes": two_factor.renew_codes(user)}


def _check_password(request: Request, user: User) -> None:
    """Under the login's throttle, or a stolen session could guess at leisure."""
    try:
        found = get_adapter().authenticate(request, username=user.username, password=request.POST.get("password", ""))
    except ValidationError as error:
        raise RateLimited(error.messages[0]) from None
    if found != user:
        raise Invalid("That is not your current password.")


def _check(form: Form) -> None:
    for errors in form.errors.values():
        raise Invalid(str(errors[0]))


FORMS: dict[str, Handler] = CREDENTIAL_FORMS | {
    "password": _change_password,
    "email": _switch_email,
    "disable_two_factor": _disable_two_factor,
    "renew_codes": _renew_codes,
}
