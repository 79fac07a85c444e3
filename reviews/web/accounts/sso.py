"""OpenID Connect. allauth speaks the protocol; which account that leads to is decided here."""

import logging
from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from reviews.actions.sign_on import account_of, sign_on
from reviews.errors import NotFound, Refusal
from reviews.jsondata import storable
from reviews.web.audit import logins

log = logging.getLogger(__name__)

PROVIDER_ID = "sso"


# A link and not a form: the CSP's form-action would stop a form's redirect to the provider.
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC:
        raise NotFound("Single sign-on is not set up.")
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        return provider.redirect(request, "login", next_url=get_next_redirect_url(request))  # type: ignore[no-any-return]
    except (OSError, KeyError) as error:
        log.warning("HITL_OIDC_ISSUER gave no OpenID configuration: %r", error)
        _refuse(request, "The provider cannot be reached. Try again, or ask an admin to check the log.", 502)


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        if not (oidc := settings.OIDC):
            return []
        options = {"server_url": oidc["issuer"], "scope": oidc["scope"], "oauth_pkce_enabled": True}
        client = {"client_id": oidc["client_id"], "secret": oidc["secret"], "name": oidc["label"]}
        return [SocialApp(provider="openid_connect", provider_id=PROVIDER_ID, settings=options, **client)]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # Providers differ in which of the two carries the groups.
        token, info = (sociallogin.account.extra_data.get(part, {}) for part in ("id_token", "userinfo"))
        if "sub" not in token or token["sub"] != info.get("sub"):
            _refuse(request, "The provider's ID token is missing, or is about someone else.", 502)
        claims = info | token
        try:
            sociallogin.user, sociallogin.token = sign_on(claims), None
        except Refusal as refusal:
            logins.refused(request, account_of(claims), storable(f"Single sign-on of {claims['sub']}: {refusal}"))
            _refuse(request, str(refusal), 403)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if exception:
            log.warning("The provider did not complete a login: %r", exception)
        _refuse(request, "The login was cancelled, took too long, or was refused by the provider.", 401)


def _refuse(request: HttpRequest, reason: str, status: int) -> NoReturn:
    raise ImmediateHttpResponse(render(request, "account/sso_refused.html", {"reason": reason}, status=status))
