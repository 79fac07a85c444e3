"""Triggers, subscriptions, their deliveries, and the workers."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import CharField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from reviews.actions import endpoints
from reviews.admin.base import ReadOnlyAdmin, actor_of, admin_action, admin_page
from reviews.models import Delivery, Receipt, Subscription, Trigger, Worker
from reviews.models.workers import REPORTS_IN_TIME


class EndpointAdmin(ReadOnlyAdmin):
    """Secrets are never listed. A new one is shown once."""

    actions = ["enable", "disable", "rotate"]
    log: tuple[str, str]

    @admin.display(description="deliveries")
    def deliveries(self, endpoint: endpoints.Endpoint) -> str:
        model, field = self.log
        return format_html(
            '<a href="{}?{}={}">Show</a>', reverse(f"admin:reviews_{model}_changelist"), field, endpoint.pk
        )

    @admin_action("Enable")
    def enable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for each in chosen:
            endpoints.switch(each, enabled=True, actor=actor_of(request))

    @admin_action("Disable")
    def disable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for each in chosen:
            endpoints.switch(each, enabled=False, actor=actor_of(request))

    @admin_action("Rotate the secret, with a day's overlap")
    def rotate(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse:
        secrets = [(each, endpoints.rotate(each, actor=actor_of(request))) for each in chosen]
        return admin_page(request, "secrets", title="New secrets", secrets=secrets)


@admin.register(Trigger)
class TriggerAdmin(EndpointAdmin):
    list_display = ["name", "path", "pipeline", "scheme", "enabled", "deliveries"]
    fields = [*list_display, *Trigger.EXPRESSIONS, "old_secret_until", "created_at"]
    log = ("receipt", "trigger__name__exact")


@admin.register(Subscription)
class SubscriptionAdmin(EndpointAdmin):
    list_display = ["url", "events", "pipelines", "enabled", "deliveries"]
    fields = ["id", *list_display, "old_secret_until", "created_at"]
    log = ("delivery", "address")


@admin.register(Receipt)
class ReceiptAdmin(ReadOnlyAdmin):
    list_display = ["at", "trigger", "outcome", "reason", "sender_id", "started"]
    fields = list_display
    list_filter = ["outcome", "trigger"]
    list_select_related = ["trigger"]

    @admin.display(description="thread")
    def started(self, receipt: Receipt) -> str | None:
        id = receipt.thread_id
        return format_html('<a href="/threads/{}/">{}</a>', id, id.hex[-8:]) if id else None


@admin.register(Delivery)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ["id", "channel", "to", "event", "status", "attempts", "last_result", "due_at"]
    fields = ["channel", "to", "event", "status", "due_at", "attempts_made"]
    list_filter = ["status", "channel"]
    actions = ["redeliver"]
    change_form_template = "admin/delivery.html"

    def get_queryset(self, request: HttpRequest) -> Any:
        url = Subscription.objects.alias(text=Cast("id", CharField())).filter(text=OuterRef("address")).values("url")
        return super().get_queryset(request).select_related("event", "recipient").annotate(url=Subquery(url))

    def to(self, delivery: Any) -> str:
        return str(delivery.url or delivery.recipient or delivery.address)

    def last_result(self, delivery: Delivery) -> str | None:
        return delivery.log[-1] if delivery.log else None

    def attempts_made(self, delivery: Delivery) -> str:
        return format_html("<pre>{}</pre>", "\n".join(delivery.log))

    @admin_action("Redeliver")
    def redeliver(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse:
        queued = [endpoints.redeliver(each, actor=actor_of(request)) for each in chosen]
        if any(queued):
            self.message_user(request, f"Queued again: {sum(queued)}.")
        if not all(queued):
            self.message_user(request, f"Being sent right now: {queued.count(False)}.", messages.WARNING)
        return redirect(request.get_full_path())


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "healthy", "seen_at", "started_at", "version", "runs_made", "mean_run", "peak_memory"]
    fields = list_display
    ordering = ["-seen_at"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(in_time=REPORTS_IN_TIME)

    @admin.display(boolean=True)
    def healthy(self, worker: Any) -> bool:
        return bool(worker.in_time)

    def runs_made(self, worker: Worker) -> int:
        return sum(worker.runs)

    def mean_run(self, worker: Worker) -> str | None:
        return f"{worker.run_seconds / sum(worker.runs):.2f} s" if any(worker.runs) else None
