"""The parts of a large value that its page left for later, and the whole of it as JSON."""

import json

import orjson
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from reviews.models import Decision, Event, Review, Thread, Verdict
from reviews.web.http import Request
from reviews.web.rendering.changes import show_of
from reviews.web.rendering.proposals import as_edited
from reviews.web.rendering.values import Renderer


def part(request: Request, owner: str, id: str) -> HttpResponse:
    renderer, parent = Renderer(request.path), None
    try:
        if owner == "review":
            review = get_object_or_404(Review.objects.visible_to(request.user), pk=id)
            value, renderer.show = review.payload, show_of(review.pause)
        elif owner == "edit":
            edits = Decision.objects.filter(review__in=Review.objects.visible_to(request.user), verdict=Verdict.ANSWER)
            edit = get_object_or_404(edits, pk=id, review__thread__erased_at=None)
            value, renderer.show = as_edited(edit.review.pause, edit.value), show_of(edit.review.pause)
        elif owner == "inputs":
            value = getattr(get_object_or_404(Review.objects.visible_to(request.user), pk=id).pause, "inputs", [])
        elif owner == "thread":
            value = get_object_or_404(Thread.objects.visible_to(request.user).only("state"), pk=id).state
        else:
            value = get_object_or_404(Event.objects.visible_to(request.user), pk=id).data
        if "at" not in request.GET:
            return HttpResponse(orjson.dumps(value, option=orjson.OPT_INDENT_2), "application/json; charset=utf-8")
        path, start = tuple(json.loads(request.GET["at"])), int(request.GET.get("start", 0))
        for key in path:
            parent, value = value, value[key]
        if start not in range(2**31):
            raise Http404
    except (ValidationError, ValueError, LookupError, TypeError, RecursionError):
        raise Http404 from None
    renderer.depth = len(path)
    html = renderer.render(value, path, parent if isinstance(parent, dict) else None, start)
    return render(request, "part.html", {"html": html})
