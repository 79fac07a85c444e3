from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_required
from django.urls import path, re_path

from reviews.web import bulk, inbox, parts, pipelines, policy, review, threads

PAGES: dict[str, Callable[..., Any]] = {
    "": inbox.inbox,
    "reviews/bulk/": bulk.bulk,
    "reviews/<uuid:id>/": review.review,
    "reviews/<uuid:id>/claim/": review.claim,
    "reviews/<uuid:id>/outcome/": review.outcome,
    "threads/": threads.thread_list,
    "threads/<uuid:id>/": threads.thread,
    "pipelines/": pipelines.pipelines,
    "pipelines/hold/": pipelines.hold,
}

urlpatterns = [
    *(path(route, login_required(view)) for route, view in PAGES.items()),
    path("policy/", policy.editor, name="policy"),
    path("policy/<int:number>/", policy.version, name="policy_version"),
    re_path(r"^values/(?P<owner>review|edit|inputs|thread|event)/(?P<id>[0-9a-f-]+)/$", login_required(parts.part)),
]
