import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.actions.actor import Actor
from reviews.models import User

Method = TypeVar("Method", bound=Callable[..., Any])


class ReadOnly:
    """Every write goes through an action, which audits it."""

    fields: ClassVar[Any]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fields

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Counting a whole table takes as long as reading it. The pages' footer says when there are more."""

    cap: int | None = 2500

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[: self.cap].count())


class ReadOnlyAdmin(ReadOnly, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display: Any
    ordering = ["-pk"]
    list_per_page = 50
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_paginator(self, request: HttpRequest, queryset: Any, *args: Any, **options: Any) -> Any:
        paginator: Any = super().get_paginator(request, queryset, *args, **options)
        if self.actions and queryset.query.has_filters():
            paginator.cap = None  # "Select all" must say how many it will act on.
        return paginator

    def has_act_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and request.user.is_admin


def admin_action(description: str) -> Callable[[Method], Method]:
    """An action that auditors are not offered."""
    return admin.action(description=description, permissions=["act"])


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)
    return Actor.of(request.user)


def admin_page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    return render(request, f"admin/{name}.html", admin.site.each_context(request) | context)


def as_json(value: Any) -> SafeString:
    return format_html("<pre>{}</pre>", json.dumps(value, indent=2, ensure_ascii=False))


def json_field(name: str) -> Any:
    return admin.display(description=name)(lambda self, row: as_json(getattr(row, name)))
