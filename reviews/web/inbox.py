"""The list of reviews. All of its state is in the address."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from reviews.formats import FORMATS
from reviews.models import DEFAULT_QUEUE, Hold, Pipeline, Priority, Queue, Review
from reviews.web.http import Request, first_page, is_scripted, parameter
from reviews.web.votes import load_votes

VIEWS = ("open", "mine", "overdue", "decided")
KINDS = sorted({each.kind for each in FORMATS.values()})
FILTERS = ("pipeline", "priority", "kind", "queue")
MOST_COUNTED = 999


@dataclass
class Listing:
    request: Request

    @cached_property
    def chosen(self) -> dict[str, str]:
        return {name: value for name in ("view", "q", "after", *FILTERS) if (value := parameter(self.request, name))}

    @property
    def view(self) -> str:
        return self.chosen["view"] if self.chosen.get("view") in VIEWS else "open"

    @property
    def is_filtered(self) -> bool:
        return not self.chosen.keys().isdisjoint(FILTERS)

    @cached_property
    def query(self) -> str:
        """Carried by each link, so that the list stays as it is beside a review."""
        return self._query()

    def _query(self, **changes: str) -> str:
        query = urlencode({name: value for name, value in (self.chosen | changes).items() if value})
        return query and f"?{query}"

    @property
    def tabs(self) -> dict[str, str]:
        return {view: "/" + self._query(view="" if view == "open" else view, after="") for view in VIEWS}

    @property
    def filters(self) -> list[tuple[str, list[Any], str]]:
        user = self.request.user
        queues = [DEFAULT_QUEUE, *Queue.objects.values_list("name", flat=True)] if user.sees_everything else user.queues
        options = [
            list(Pipeline.objects.values_list("name", flat=True)),
            Priority.labels[::-1],
            KINDS,
            sorted({*queues}),
        ]
        return [(name, each, self.chosen.get(name, "")) for name, each in zip(FILTERS, options, strict=True)]

    @cached_property
    def visible(self) -> Any:
        return Review.objects.visible_to(self.request.user)

    @cached_property
    def open_count(self) -> str:
        # In the index's order, so that the count stops at the limit.
        count = self.visible.open().order_by("-priority", "pk").values("pk")[: MOST_COUNTED + 1].count()
        return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")

    @property
    def is_new_install(self) -> bool:
        return not self.chosen and not self.visible.exists()

    @cached_property
    def page(self) -> tuple[list[Review], bool]:
        rows = self.visible.light().defer("note", "repeats").select_related("claimed_by").filter(self._wanted())
        if "q" in self.chosen:
            rows = rows.matching(self.chosen["q"])
        is_decided = self.view == "decided"
        rows = rows.order_by("-closed_at", "-pk") if is_decided else rows.open().order_by("-priority", "pk")
        found, has_more = first_page(rows)
        load_votes(found)
        return found, has_more

    @cached_property
    def held(self) -> dict[str, Hold]:
        return Hold.objects.in_bulk()

    @property
    def first_page(self) -> str:
        return self.tabs[self.view]

    @property
    def next_page(self) -> str:
        rows, has_more = self.page
        return "/" + self._query(after=str(rows[-1].pk)) if has_more else ""

    def _wanted(self) -> Q:
        now, chosen = timezone.now(), self.chosen
        wanted = {
            "open": Q(),
            "mine": Q(claimed_by=self.request.user, claimed_until__gt=now),
            "overdue": Q(due_at__lt=now),
            "decided": Q(closed_at__isnull=False),
        }[self.view]
        wanted &= Q(**{name: chosen[name] for name in ("pipeline", "queue") if name in chosen})
        if "priority" in chosen:
            wanted &= Q(priority__in=[each for each in Priority if each.label == chosen["priority"]])
        if "kind" in chosen:
            wanted &= Q(format__in=[name for name, each in FORMATS.items() if each.kind == chosen["kind"]])
        return wanted & self._after()

    def _after(self) -> Q:
        try:
            last = self.visible.light().get(pk=UUID(self.chosen["after"]))
        except (KeyError, ValueError, Review.DoesNotExist):
            return Q()
        if self.view != "decided":
            return Q(priority__lt=last.priority) | Q(priority=last.priority, pk__gt=last.pk)
        at = last.closed_at or timezone.now()
        return Q(closed_at__lte=at) & (Q(closed_at__lt=at) | Q(pk__lt=last.pk))


def inbox(request: Request) -> HttpResponse:
    return render(
        request, "inbox/rows.html" if is_scripted(request) else "inbox/page.html", {"listing": Listing(request)}
    )
