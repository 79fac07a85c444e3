import functools
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from reviews.errors import Forbidden, Invalid

View = Callable[..., HttpResponseBase]


def for_auditors(view: View) -> View:
    """These pages cut across every queue."""

    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not getattr(request.user, "sees_everything", False):
            raise Forbidden("Only admins and auditors can open this page.")
        return view(request, **arguments)

    return login_required(require_safe(checked))


def cleaned(form: forms.Form) -> dict[str, Any]:
    for field, errors in form.errors.items():
        raise Invalid(str(errors[0]), field=field)
    return form.cleaned_data
