"""Each graph, how its threads are doing, and the form that starts one."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from uuid import UUID, uuid4

from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from reviews.actions import inputs, policies, threads
from reviews.actions.actor import Actor
from reviews.errors import Invalid, Refusal
from reviews.jsondata import ABSENT, digest, storable
from reviews.models import FINISHED, Hold, Pipeline, Thread, ThreadStatus, User
from reviews.web.diagrams import diagram
from reviews.web.forms.editor import Editor
from reviews.web.http import Request

RECENT = timedelta(days=7)
LONGEST_REASON = 200


def input_editor(name: str, pipeline: Pipeline | None, posted: QueryDict, *, is_partial: bool = False) -> Editor:
    """The schema only shapes the form. What is refused is left to the graph's own check."""
    schema = (pipeline.input_schema if pipeline else None) or {"type": "object"}
    return Editor(name, "Input", schema | {"required": []} if is_partial else schema, ABSENT, posted)


@dataclass
class StartForm:
    pipeline: Pipeline
    posted: QueryDict
    counts: list[tuple[str, int]]
    refusal: str = ""
    once: UUID = field(default_factory=uuid4)
    """The idempotency key, so that a double click starts one thread."""

    @property
    def id(self) -> str:
        return _anchor(self.pipeline.name)

    @property
    def diagram(self) -> str:
        return diagram(self.pipeline)

    @cached_property
    def input(self) -> Editor:
        return input_editor(f"{self.id}-input", self.pipeline, self.posted)

    @cached_property
    def context(self) -> Editor:
        schema = {"type": "object", "description": "Reaches the graph on every call. It is stored encrypted."}
        return Editor(f"{self.id}-context", "Context", schema, ABSENT, self.posted, required=False)

    def start(self, user: User) -> Thread:
        if not (self.input.is_valid and self.context.is_valid):
            raise Invalid("Nothing was started. See what the form says, and start it again.")
        return threads.start(
            self.pipeline.name,
            self.input.value,
            actor=Actor.of(user),
            key=storable(self.posted.get("key", "")).strip()[:200] or None,
            context=None if self.context.value is ABSENT else self.context.value,
            interrupt_before=self.posted.get("before"),
            idempotency_key=self.posted.get("once"),
        )[0]


def pipelines(request: Request) -> HttpResponse:
    counts, named, status = _counts(request.user), storable(request.POST.get("pipeline", "")), 200
    forms = {each.name: StartForm(each, QueryDict(), counts[each.name]) for each in Pipeline.objects.all()}
    if request.method == "POST":
        form = forms[inputs.runnable_pipeline(named).name]
        form.posted = request.POST
        try:
            if request.POST.get("do", "send") == "send":
                return redirect(form.start(request.user))
        except Refusal as refusal:
            form.refusal, status = str(refusal), refusal.status
            if (refusal.field or "").startswith("input"):
                form.input.blame(refusal)
    context = {"forms": forms.values(), "recent": RECENT.days, "held": Hold.objects.in_bulk()}
    return render(request, "pipelines.html", context, status=status)


@require_POST
def hold(request: Request) -> HttpResponse:
    name, actor = storable(request.POST.get("pipeline", "")), Actor.of(request.user)
    if request.POST.get("do") == "release":
        policies.release(name, actor=actor)
    else:
        policies.hold(name, actor=actor, reason=request.POST.get("reason", "").strip()[:LONGEST_REASON])
    return redirect(f"/pipelines/#{_anchor(name)}")


def _anchor(pipeline: str) -> str:
    """Fit for HTML whatever the name, and the same after a deploy that adds a pipeline."""
    return f"p{digest(pipeline)[:8]}"


def _counts(user: User) -> dict[str, list[tuple[str, int]]]:
    """Ended threads pile up for ever, so only recent ones are counted. An id begins with its time."""
    since = UUID(int=int((timezone.now() - RECENT).timestamp() * 1000) << 80)
    counted = Q(status__in=set(ThreadStatus) - set(FINISHED)) | Q(pk__gte=since)
    rows = Thread.objects.visible_to(user).filter(counted, parent=None).values_list("pipeline", "status")
    counts = defaultdict(list)
    for pipeline, status, count in rows.annotate(Count("pk")).order_by("status"):
        counts[pipeline].append((status, count))
    return counts
