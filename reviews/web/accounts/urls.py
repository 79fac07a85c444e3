"""Only these of allauth's pages are served. The others would sign people up, or write past the audit log."""

from collections.abc import Callable
from typing import Any

from allauth.account import views as allauth
from allauth.mfa.base.views import authenticate
from allauth.socialaccount.providers.openid_connect.views import callback
from django.conf import settings
from django.urls import path, re_path

from reviews.web.accounts import own, people, sso
from reviews.web.accounts.adapters import LoginForm

login = allauth.LoginView.as_view(form_class=LoginForm, extra_context={"sso": settings.OIDC and settings.OIDC["label"]})

PAGES: dict[str, tuple[str, Callable[..., Any]]] = {
    "account": ("accounts/", own.account),
    "account_login": ("accounts/login/", login),
    "mfa_authenticate": ("accounts/login/code/", authenticate),
    "account_logout": ("accounts/logout/", allauth.logout),
    "account_inactive": ("accounts/inactive/", allauth.account_inactive),
    "two_factor": ("accounts/two-factor/", own.enrol),
    "sso": ("accounts/sso/", sso.start),
    "people": ("people/", people.people),
    "person": ("people/<int:id>/", people.person),
}

urlpatterns = [
    *(path(route, view, name=name) for name, (route, view) in PAGES.items()),
    re_path(rf"^accounts/(?P<provider_id>{sso.PROVIDER_ID})/callback/$", callback, name="openid_connect_callback"),
]
