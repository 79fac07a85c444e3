"""The list of threads, and one thread with its way so far."""

import contextlib
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from reviews.actions import threads
from reviews.actions.actor import Actor
from reviews.errors import Invalid, Refusal
from reviews.models import FINISHED, Event, Hold, Pipeline, Review, Thread, ThreadStatus
from reviews.web import history
from reviews.web.diagrams import thread_diagram
from reviews.web.forms.editor import Editor
from reviews.web.http import Request, first_page, parameter
from reviews.web.pipelines import input_editor
from reviews.web.rendering.values import Renderer
from reviews.web.starters import starters
from reviews.web.votes import load_votes

MOST_LISTED = 500


def thread_list(request: Request) -> HttpResponse:
    chosen = {name: value for name in ("status", "pipeline") if (value := parameter(request, name))}
    rows = Thread.objects.visible_to(request.user).light().filter(**chosen)
    if text := parameter(request, "q"):
        rows = rows.matching(text, request.user)
    elif chosen.get("status") != ThreadStatus.FAILED:
        # A branch is reached through its parent, but one that failed must be found: its parent only looks paused.
        rows = rows.filter(parent=None)
    with contextlib.suppress(ValueError):
        rows = rows.filter(pk__lt=UUID(parameter(request, "after")))
    found, has_more = first_page(rows.order_by("-pk"))
    options = {"status": ThreadStatus.values, "pipeline": list(Pipeline.objects.values_list("name", flat=True))}
    filters = [(name, values, chosen.get(name)) for name, values in options.items()]
    listed = list(zip(found, starters(found), strict=True))
    context = {"threads": listed, "has_more": has_more, "filters": filters, "held": Hold.objects.in_bulk()}
    return render(request, "threads/list.html", context)


def thread(request: Request, id: UUID) -> HttpResponse:
    visible = Thread.objects.visible_to(request.user).shown().defer("input")
    found = get_object_or_404(visible, pk=id)
    pipeline = Pipeline.objects.filter(name=found.pipeline).first()
    editor = input_editor("input", pipeline, request.POST, is_partial=True)
    problem, status = "", 200
    try:
        if request.method == "POST" and _act(request, found, editor):
            return redirect(found)
    except Refusal as refusal:
        status = refusal.status
        if (refusal.field or "").startswith("input"):
            editor.blame(refusal)
        else:
            problem = str(refusal)
    return render(
        request, "threads/thread.html", _details(request, found) | {"editor": editor, "refusal": problem}, status=status
    )


def _act(request: Request, thread: Thread, editor: Editor) -> bool:
    """False for a button that only rearranges the form."""
    actor, wish = Actor.of(request.user), request.POST.get("do")
    if wish == "cancel":
        threads.cancel(thread.pk, actor=actor)
    elif wish in ("retry", "ask again"):
        threads.retry(thread.pk, actor=actor, ask_again=wish == "ask again")
    elif wish != "send":
        return False
    elif editor.is_valid:
        threads.next_turn(thread.pk, editor.value, actor=actor)
    else:
        raise Invalid("Nothing was sent. See what the form says, and send it again.")
    return True


def _timeline(request: Request, thread: Thread, *, with_branches: bool) -> tuple[list[Event], bool]:
    events = Event.objects.visible_to(request.user)
    if with_branches:
        decisions = Event.objects.filter(review__in=Review.objects.within(thread), type__in=history.DECISIONS)
        events = events.filter(pk__in=thread.events.values("pk").union(decisions.values("pk")))
    else:
        events = events.filter(thread=thread)
    with contextlib.suppress(ValueError):
        events = events.filter(pk__lt=int(parameter(request, "before")))
    return history.latest(events)


def _details(request: Request, thread: Thread) -> dict[str, Any]:
    shown, has_earlier = _timeline(request, thread, with_branches=thread.has_branches)
    # The decisions of many branches can push the thread's own steps off the timeline, but not off its diagram.
    steps = _timeline(request, thread, with_branches=False)[0] if has_earlier and thread.has_branches else shown
    waiting = list(Review.objects.visible_to(request.user).light().open().within(thread).order_by("pk")[:MOST_LISTED])
    load_votes(waiting)
    branches = Thread.objects.visible_to(request.user).light().filter(parent=thread).order_by("pk")
    return {
        "thread": thread,
        "waiting": waiting,
        "most_listed": MOST_LISTED,
        "branches": first_page(branches, MOST_LISTED),
        "has_hidden_branches": thread.has_branches and thread.branches.count() > branches.count(),
        "starter": starters([thread])[0],
        "diagram": thread_diagram(thread, steps, waiting),
        "version": shown[-1].pk if shown else 0,
        "entries": list(history.entries(shown)),
        "earlier": shown[0].pk if has_earlier else None,
        "state": "" if thread.state is None else Renderer(f"/values/thread/{thread.pk}/").state(thread.state),
        "has_ended": thread.status in FINISHED,
        "is_controlled": thread.is_controlled_by(request.user),
    }
