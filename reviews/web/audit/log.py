"""The audit log: filtered, searched and downloaded."""

import contextlib
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime, time
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django import forms
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast, Left
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from reviews.audit import export, seals
from reviews.audit.vocabulary import EventType
from reviews.models import Decision, Event, EventContent, Pipeline, Review, Thread, Verdict
from reviews.web import verdicts
from reviews.web.audit.access import cleaned, for_auditors
from reviews.web.votes import load_votes

PAGE = 50
PREVIEW = 1500
COMMON = 20_000
"""A word that more reviews have than this is searched for in another way."""
CHUNK = 64 * 1024


def _decided(how: Q) -> Q:
    decision = Decision.objects.filter(how, review=OuterRef("review"), by=OuterRef("actor"))
    return Q(Exists(decision), type=EventType.REVIEW_DECIDED)


OUTCOMES = {
    "approved": _decided(verdicts.APPROVALS),
    "edited or answered": _decided(Q(verdict=Verdict.ANSWER)),
    "rejected": _decided(verdicts.REJECTIONS),
    "refused": Q(type__in=[EventType.DECISION_REFUSED, EventType.LOGIN_FAILED]),
    "failed": Q(type=EventType.THREAD_FAILED),
}


def _any_of(names: Any) -> list[tuple[str, str]]:
    return [("", "Any"), *((str(name), str(name)) for name in names)]


class Filters(forms.Form):
    q = forms.CharField(label="Search", widget=forms.SearchInput({"placeholder": "Words, or an id"}))
    actor = forms.CharField(label="Person")
    pipeline = forms.ChoiceField(choices=lambda: _any_of(Pipeline.objects.values_list("name", flat=True)))
    type = forms.ChoiceField(choices=_any_of(EventType))
    outcome = forms.ChoiceField(choices=_any_of(OUTCOMES))
    since = forms.DateField(label="From (UTC)", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To (UTC)", widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        for field in self.fields.values():
            field.required = False

    def events(self) -> QuerySet[Event]:
        given = cleaned(self)
        conditions: dict[str, Callable[[Any], Q]] = {
            "q": _matching,
            "actor": lambda name: Q(actor=name),
            "pipeline": lambda name: Q(thread__pipeline=name),
            "type": lambda name: Q(type=name),
            "outcome": OUTCOMES.__getitem__,
            "since": lambda day: Q(at__gte=datetime.combine(day, time.min, UTC)),
            "until": lambda day: Q(at__lte=datetime.combine(day, time.max, UTC)),
            "before": lambda id: Q(pk__lt=id),
        }
        return Event.objects.filter(*(conditions[name](value) for name, value in given.items() if value))


def _matching(text: str) -> Q:
    with contextlib.suppress(ValueError):
        return Q(thread=UUID(text)) | Q(review=UUID(text))
    # Reviews have an index of words. Of the other events, those that a person wrote or that have no thread are read.
    written = Event.objects.filter(Q(thread=None) | Q(type=EventType.REVIEW_COMMENTED)).values("pk")
    contents = EventContent.objects.alias(text=Cast("data", TextField())).filter(pk__in=written, text__icontains=text)
    reviews = Review.objects.matching(text).values("pk")
    threads = list(Thread.objects.with_short_id(text).values_list("pk", flat=True))
    names = Q(type=text) | (Q(actor=text) & ~Q(actor="system:worker")) | Q(thread__in=threads)
    named = Event.objects.filter(names).values("pk")
    if reviews[COMMON:].exists():
        # Looking at each event in turn fills a page long before every match could be collected.
        event = OuterRef("pk")
        found = [reviews.filter(pk=OuterRef("review")), named.filter(pk=event), contents.filter(pk=event)]
        return Q(*map(Exists, found), _connector=Q.OR)
    of_reviews = Event.objects.filter(review__in=reviews).values("pk")
    return Q(pk__in=of_reviews.union(named, contents.values("pk"), all=True))


@for_auditors
def events(request: HttpRequest) -> HttpResponse:
    filters = Filters(request)
    ids = list(filters.events().order_by("-pk").values_list("pk", flat=True)[: PAGE + 1]) if filters.is_valid() else []
    rows = Event.objects.filter(pk__in=ids[:PAGE]).order_by("-pk")
    shown = rows.values(
        *("id", "at", "type", "actor", "thread", "review", "thread__pipeline"),
        preview=Left(Cast("content__data", TextField()), PREVIEW),
    )
    reviews = Review.objects.light().in_bulk({each["review"] for each in shown} - {None})
    load_votes(reviews.values())
    listed = [{**each, "review": reviews.get(each["review"])} for each in shown]
    context = {"filters": filters, "events": listed, "older": ids[PAGE - 1] if len(ids) > PAGE else None}
    return render(request, "audit/log.html", context | {"limit": PREVIEW}, status=200 if filters.is_valid() else 422)


@for_auditors
def as_csv(request: HttpRequest) -> StreamingHttpResponse:
    return _download(export.csv_lines(Filters(request).events()), "text/csv; charset=utf-8", "csv")


@for_auditors
def sealed(request: HttpRequest) -> StreamingHttpResponse:
    seals.seal_all()
    seals.latest()
    return _download(export.sealed_lines(), "application/jsonl", "jsonl")


def _download(lines: export.Lines, content_type: str, suffix: str) -> StreamingHttpResponse:
    def next_chunk() -> bytes:
        chunk = bytearray()
        while len(chunk) < CHUNK and (line := next(lines, None)):
            chunk += line
        return bytes(chunk)

    # Django would read a synchronous iterator to its end before sending any of it.
    async def chunks() -> AsyncIterator[bytes]:
        try:
            while chunk := await sync_to_async(next_chunk)():
                yield chunk
        finally:
            await sync_to_async(lines.close)()

    connection.close()  # The pool's, which would otherwise be held for as long as the download takes.
    disposition = f'attachment; filename="audit-{timezone.now():%Y-%m-%d}.{suffix}"'
    return StreamingHttpResponse(chunks(), content_type, headers={"Content-Disposition": disposition})
