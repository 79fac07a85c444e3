"""Tags and filters that every template has."""

from datetime import datetime

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.models import Hold, Review
from reviews.web import verdicts
from reviews.web.rendering import changes, shapes, text
from reviews.web.votes import Votes, last_word

register = template.Library()
register.filter("visible", text.visible)
register.filter("spelled_out", text.spelled_out)
register.filter("label", shapes.label)
register.filter("step_name", shapes.step_name)
register.simple_tag(changes.shortened)
register.filter("last_word", last_word)
register.filter("votes", lambda review, user: Votes(review, user))

TONES = {
    "info": ("open", "queued", "running", "answer", "answered", verdicts.EDITED, verdicts.IN_PART),
    "good": ("completed", "approve", "approved"),
    "warn": ("paused", "high"),
    "bad": ("failed", "rejected", "reject", "urgent"),
}


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, label: str, href: str, *also_under: str) -> SafeString:
    path = context["request"].path
    is_here = path == href or path.startswith(also_under if href == "/" else (href, *also_under))
    return format_html('<a href="{}"{}>{}</a>', href, SafeString(' aria-current="page"' if is_here else ""), label)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.inclusion_tag("holds.html")
def holds(pipeline: str = "") -> dict[str, object]:
    """Says that this pipeline is held, or which are."""
    return {"holds": Hold.objects.filter(pk=pipeline) if pipeline else Hold.objects.order_by("pk")}


@register.filter
def tone(word: str) -> str:
    """The colour class of a status, verdict or priority."""
    return next((name for name, words in TONES.items() if word in words), "neutral")


@register.filter
def who(actor: str) -> str:
    kind, _, name = actor.partition(":")
    return f"the {kind} “{name}”" if name and kind in ("rule", "trigger") else actor


@register.filter
def edit_mark(review: Review) -> str:
    """For beside a title, which still tells what the graph proposed."""
    is_edited = last_word(review) in (verdicts.EDITED, verdicts.IN_PART)
    return SafeString('<span class="badge info">edited</span>') if is_edited else ""


@register.filter
def badge(word: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone(word), word)


@register.filter
def moment(at: datetime | str, attribute: str = "") -> SafeString:
    """A time, which the browser puts in the reader's zone."""
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    return format_html('<time datetime="{}" {}>{}</time>', at.isoformat(), attribute, f"{at:%d %b %Y, %H:%M %Z}")


@register.filter
def ago(at: datetime | str) -> SafeString:
    return moment(at, "data-relative")


@register.filter
def is_past(at: datetime) -> bool:
    return at < timezone.now()
