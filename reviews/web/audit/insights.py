from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviews.insights.counting import GROUPS, OUTCOMES, UNITS, rounded
from reviews.insights.figures import FIGURES, Figures
from reviews.web.audit.access import cleaned, for_auditors

PAGE = 50
PERIODS = (7, 30, 90)
TONES = {"approved": "good", "edited": "warn", "answered": "info", "rejected": "bad"}


class Selection(forms.Form):
    by = forms.ChoiceField(choices=[(each, each) for each in GROUPS], required=False)
    days = forms.IntegerField(min_value=1, max_value=366, required=False)
    figure = forms.ChoiceField(choices=[(each, each) for each in FIGURES], required=False)
    name = forms.CharField(required=False, strip=False)
    day = forms.DateField(required=False)
    before = forms.UUIDField(required=False)


def _selected(request: HttpRequest) -> tuple[Figures, dict[str, Any]]:
    given = cleaned(Selection(request.GET))
    return Figures(given["by"] or "pipeline", given["days"] or 30), given


@for_auditors
def insights(request: HttpRequest) -> HttpResponse:
    figures, _ = _selected(request)
    context = {
        "figures": figures,
        "groups": GROUPS,
        "periods": PERIODS,
        "tones": TONES,
        "rows": [_row(each) for each in figures.table()],
        "daily": _chart(figures.daily()),
        "ages": _chart(figures.ages()),
    }
    return render(request, "insights/insights.html", context)


@for_auditors
def reviews(request: HttpRequest) -> HttpResponse:
    figures, given = _selected(request)
    figure = given["figure"] or "opened"
    rows = figures.behind(figure, given["name"])
    if given["day"]:
        rows = rows.filter(created_at__date=given["day"])
    if given["before"]:
        rows = rows.filter(pk__lt=given["before"])
    found = list(rows.light().order_by("-pk").distinct("pk")[: PAGE + 1])
    context = {
        **given,
        "figures": figures,
        "figure": figure,
        "is_backlog": figure in figures.of_backlog,
        "reviews": found[:PAGE],
        "older": found[PAGE - 1].pk if len(found) > PAGE else None,
    }
    return render(request, "insights/reviews.html", context)


def _row(row: dict[str, Any]) -> dict[str, Any]:
    rates, start = [], 0.0
    for outcome in OUTCOMES:
        share = 100 * row[outcome] / (row["decided"] or 1)
        rates.append({"figure": outcome, "tone": TONES[outcome], "count": row[outcome], "share": share, "start": start})
        start += share
    return row | {"rates": rates} | {name: _span(row[name]) for name in ("median", "slow", "oldest")}


def _chart(counts: dict[Any, int]) -> dict[str, Any]:
    most = max(counts.values())
    bars = [{"label": label, "count": count, "size": 100 * count / (most or 1)} for label, count in counts.items()]
    return {"bars": bars, "most": most, "total": sum(counts.values())}


def _span(seconds: float | None) -> str:
    if seconds is None:
        return ""
    number, unit = rounded(seconds)
    return f"{number} {UNITS[unit]}"
