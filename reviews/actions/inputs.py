"""Refusing, before anything is stored, just the input that the graph itself would refuse."""

import functools
from typing import Any

import orjson
from pydantic_core import SchemaValidator, ValidationError

from reviews.errors import Invalid
from reviews.jsondata import dotted
from reviews.models import Pipeline
from reviews.prepared import Given, Query

RESERVED = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "resume_data")

_pipeline = Query(lambda: Pipeline.objects.only("error", "accepts", "nodes").filter(name=Given()).order_by())


def runnable_pipeline(name: str) -> Pipeline:
    pipeline = next(iter(_pipeline(name)), None)
    if pipeline is None:
        known = ", ".join(Pipeline.objects.filter(error="").values_list("name", flat=True))
        hint = f"The pipelines are: {known}." if known else "No worker has loaded one from a langgraph.json yet."
        raise Invalid(f"There is no pipeline named {name!r}. {hint}", field="pipeline")
    if pipeline.error:
        raise Invalid(f"{name!r} cannot run. {pipeline.error}", field="pipeline")
    return pipeline


def check_input(pipeline: Pipeline, input: Any, *, first_turn: bool) -> None:
    if input is None:
        raise Invalid("A graph does not start on null. Send {} if it needs nothing.", field="input")
    _check(pipeline, "input", input, partial=not first_turn)


def check_context(pipeline: Pipeline, context: Any, configurable: dict[str, Any] | None) -> None:
    if context is not None:
        _check(pipeline, "context", context)
    for key in configurable or {}:
        if key in RESERVED or key.startswith("__"):
            raise Invalid("The console sets this itself. To name a thread, use `key`.", field=f"configurable.{key}")


def check_breakpoints(pipeline: Pipeline, field: str, nodes: list[str] | str | None) -> list[str]:
    names = [nodes] if isinstance(nodes, str) else nodes or []
    for name in names:
        if name != "*" and name not in pipeline.nodes:
            raise Invalid(f"There is no node {name!r}. The nodes are: {', '.join(pipeline.nodes)}.", field=field)
    return names


def _check(pipeline: Pipeline, field: str, value: Any, *, partial: bool = False) -> None:
    if field not in pipeline.accepts:
        return
    try:
        _validator(orjson.dumps(pipeline.accepts[field])).validate_python(value)
    except ValidationError as refusal:
        for error in refusal.errors():
            # After the first turn the state already holds what the input leaves out.
            if not (partial and error["type"] == "missing" and len(error["loc"]) == 1):
                raise Invalid(f"{error['msg']}.", field=dotted([field, *error["loc"]])) from None


@functools.lru_cache(256)
def _validator(schema: bytes) -> SchemaValidator:
    return SchemaValidator(orjson.loads(schema))
