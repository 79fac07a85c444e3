import functools
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from reviews.errors import Forbidden, Invalid

View = Callable[..., HttpResponseBase]


def require_auditor(request: HttpRequest) -> None:
    """For the pages that cut across every queue."""
    if not getattr(request.user, "sees_everything", False):
        raise Forbidden("Only admins and auditors can open this page.")


def for_auditors(view: View) -> View:
    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        require_auditor(request)
        return view(request, **arguments)

    return login_required(require_safe(checked))


def cleaned(form: forms.Form) -> dict[str, Any]:
    for field, errors in form.errors.items():
        raise Invalid(str(errors[0]), field=field)
    return form.cleaned_data
