"""The policy: editing it, trying a draft on past reviews, and its versions."""

import difflib
import re
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string

from reviews.actions.actor import Actor, require_admin
from reviews.actions.advice import advise
from reviews.actions.policies import apply_policy
from reviews.actions.rehearsal import rehearse
from reviews.errors import Invalid, Malformed, ReviewChanged
from reviews.models import Pipeline, Policy
from reviews.web.audit.access import for_auditors, require_auditor
from reviews.web.http import Request, first_page
from reviews.web.rendering import text


@login_required
def editor(request: Request) -> HttpResponse:
    require_auditor(request)
    current = Policy.objects.order_by("version").last()
    context: dict[str, Any] = {"based_on": current.version if current else 0}
    if request.method == "POST":
        require_admin(actor := Actor.of(request.user))
        draft, based_on = request.POST.get("text", ""), _number(request.POST.get("based_on", ""))
        context |= {"draft": draft, "changes": _changes(current, draft.replace("\r\n", "\n"))}
        try:
            if request.POST.get("do") == "apply":
                return redirect("policy_version", apply_policy(draft, actor=actor, based_on=based_on).version)
            result = rehearse(draft)
            context |= {"based_on": based_on, "rehearsal": result, "matches": list(result.rules.items())}
            context["notes"] = list(advise(draft, Pipeline.objects.all()))
        except ReviewChanged:
            # The page now shows what the draft would undo, so a second Apply is a choice.
            context["is_overtaken"] = True
        except Invalid as fault:
            line = re.search(r"^Line (\d+)|\(at line (\d+)", fault.detail)
            is_at_end = "at end of document" in fault.detail
            number = line[1] or line[2] if line else len(draft.splitlines()) if is_at_end else ""
            context |= {"based_on": based_on, "fault": fault.detail, "line": number}
    else:
        start = get_object_or_404(Policy, pk=_number(request.GET["from"])) if "from" in request.GET else current
        context["draft"] = start.text if start else render_to_string("policy/starter.toml")
        context["changes"] = _changes(current, start.text) if start else ""
    return _page(request, "policy/editor.html", current, context)


@for_auditors
def version(request: HttpRequest, number: int) -> HttpResponse:
    shown = get_object_or_404(Policy, pk=number)
    before = Policy.objects.filter(pk=number - 1).first()
    return _page(request, "policy/version.html", shown, {"changes": before and _changes(before, shown.text)})


def _page(request: HttpRequest, template: str, shown: Policy | None, context: dict[str, Any]) -> HttpResponse:
    versions, has_more = first_page(Policy.objects.defer("text").order_by("-version"))
    about: dict[str, Any] = {"policy": shown, "source": shown and text.code(shown.text, "toml")}
    if shown and shown.version == versions[0].version and request.method != "POST":
        about["notes"] = list(advise(shown.text, Pipeline.objects.all()))
    return render(request, template, context | about | {"versions": versions, "has_more": has_more})


def _changes(before: Policy | None, after: str) -> str:
    lines = list(difflib.unified_diff(before.text.splitlines(), after.splitlines(), lineterm=""))[2:] if before else []
    return text.diff("\n".join(lines)) if lines else ""


def _number(given: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", given):
        raise Malformed("That is not the number of a policy version. Load the policy page again.")
    return int(given)
