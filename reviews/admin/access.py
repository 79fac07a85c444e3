"""Logging in to the admin, and API tokens."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from reviews.actions.accounts import revoke_token
from reviews.admin.base import ReadOnlyAdmin, actor_of, admin_action
from reviews.models import Token, User

# Libraries register their own tables, with forms that would write past the audit log.
for model in list(admin.site._registry):
    admin.site.unregister(model)


def admin_login(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next", "/admin/"))
    if not request.user.is_staff:
        raise PermissionDenied("Only admins and auditors can open the admin.")
    return redirect("admin:index")


def change_password(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    return redirect("/accounts/#password")


@admin.register(User)
class UserAdmin(ReadOnlyAdmin):
    fields = ["username", "role", "is_active", "last_login"]
    list_display = fields
    list_filter = ["role"]
    search_fields = ["username"]


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    fields = ["hint", "label", "user", "can_decide", "created_at", "revoked_at"]
    list_display = fields
    list_select_related = ["user"]
    search_fields = ["hint", "user__username"]
    actions = ["revoke"]

    @admin_action("Revoke the selected tokens")
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        for token in tokens:
            revoke_token(token, actor=actor_of(request))
        self.message_user(request, "The tokens no longer work.")
