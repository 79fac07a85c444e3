"""The pipelines that a command's arguments may name."""

from django.conf import settings

from reviews.engine.project import read_project
from reviews.errors import Invalid
from reviews.models import Pipeline


def known_pipelines() -> list[Pipeline]:
    """Those that workers have published, and those of langgraph.json, since no worker may have run yet."""
    named = read_project(settings.GRAPHS_CONFIG).graphs if settings.GRAPHS_CONFIG.exists() else ()
    return [*Pipeline.objects.all(), *(Pipeline(name=name) for name in named)]


def check_pipeline(name: str) -> None:
    if name not in (names := sorted(set(map(str, known_pipelines())))):
        hint = f"The pipelines are: {', '.join(names)}." if names else "Run this beside its langgraph.json."
        raise Invalid(f"There is no pipeline named {name!r}. {hint}", field="--pipeline")
