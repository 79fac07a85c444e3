"""Threads, reviews and audit events."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from reviews.actions import retention
from reviews.admin.base import ReadOnly, ReadOnlyAdmin, actor_of, admin_action, admin_page, json_field
from reviews.audit.vocabulary import EventType
from reviews.errors import Refusal
from reviews.jsondata import storable
from reviews.models import Decision, Event, Pipeline, Review, Thread


def choice_filter(field: str, choices: Any) -> type[admin.SimpleListFilter]:
    """Django's own filter would find its choices by reading the whole table."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = field

        def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
            return [(str(each), str(each)) for each in choices()]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return Filter


by_pipeline = choice_filter("pipeline", lambda: Pipeline.objects.values_list("name", flat=True))


class SearchableAdmin(ReadOnlyAdmin):
    """Searches by an id in any of `search_fields`, or else by text."""

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not (text := storable(search_term.strip())):
            return queryset, False
        try:
            ids = Q.create([(field, UUID(text)) for field in self.search_fields], Q.OR)
        except ValueError:
            return self.search(queryset, text, request), False
        return queryset.filter(ids), False

    def search(self, queryset: Any, text: str, request: HttpRequest) -> Any:
        return queryset.matching(text)


class History(ReadOnly, admin.TabularInline):  # type: ignore[type-arg]
    model = Event
    verbose_name_plural = "history"
    fields = ["at", "type", "actor", "details"]
    ordering = ["number"]
    show_change_link = True
    details = json_field("data")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        return super().get_queryset(request).select_related("content")


class Decisions(ReadOnly, admin.TabularInline):  # type: ignore[type-arg]
    model = Decision
    fields = ["at", "by", "verdict", "answer", "comment"]
    answer = json_field("value")


@admin.register(Thread)
class ThreadAdmin(SearchableAdmin):
    list_display = ["__str__", "status", "requester", "created_at", "updated_at"]
    list_filter = ["status", by_pipeline, "created_at"]
    list_select_related = ["requester"]
    search_fields = ["id", "parent"]
    search_help_text = "An id, a key, a pipeline, or words from a thread's reviews."
    fields = [
        *("id", "key", "pipeline", "status", "requester", "requested_by", "parent", "created_at", "updated_at"),
        *("shown_input", "shown_state", "error", "erased_at"),
    ]
    actions = ["prune", "erase"]
    inlines = [History]
    shown_input, shown_state = json_field("input"), json_field("state")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Thread]:
        return Thread.objects.light().order_by("-pk")

    def search(self, queryset: Any, text: str, request: HttpRequest) -> Any:
        return queryset.matching(text, request.user)

    @admin_action("Prune the checkpoints of finished threads")
    def prune(self, request: HttpRequest, threads: QuerySet[Thread]) -> None:
        count = retention.request_pruning(threads, actor=actor_of(request))
        self.message_user(request, f"Threads that a worker will prune shortly: {count:,}.")

    @admin_action("Erase the content, for good")
    def erase(self, request: HttpRequest, threads: QuerySet[Thread]) -> HttpResponse | None:
        if "reason" not in request.POST:
            return admin_page(request, "erase", title="Erase these threads?", threads=threads[: self.list_per_page])
        for thread in threads:
            try:
                retention.erase(thread.pk, reason=request.POST["reason"], actor=actor_of(request))
            except Refusal as refusal:
                self.message_user(request, f"{thread.pk}: {refusal}", messages.ERROR)
            else:
                self.message_user(request, f"Erased {thread.pk}.")
        return None


@admin.register(Review)
class ReviewAdmin(SearchableAdmin):
    list_display = ["title", "pipeline", "node", "status", "queue", "created_at", "closed_at"]
    list_filter = ["status", by_pipeline, "priority", "created_at"]
    search_fields = ["id", "thread"]
    search_help_text = "An id, or words from the title or the payload."
    fields = [
        *("id", "title", "thread", "pipeline", "node", "kind", "status", "queue", "created_at", "closed_at"),
        *("shown_payload", "digest", "replaces", "note"),
    ]
    inlines = [Decisions, History]
    shown_payload = json_field("payload")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Review]:
        return Review.objects.light().order_by("-pk")  # type: ignore[no-any-return]


@admin.register(Event)
class EventAdmin(SearchableAdmin):
    list_display = ["at", "type", "actor", "thread_id", "review_id"]
    list_filter = [choice_filter("type", lambda: EventType), "at"]
    search_fields = ["thread", "review"]
    search_help_text = "A thread's or a review's id, an actor, a type, or words from a review."
    fields = [
        "at",
        "type",
        "actor",
        "thread",
        "review",
        "details",
        "number",
        "content_digest",
        "hash",
    ]
    details = json_field("data")
