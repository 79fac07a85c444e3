"""What a graph itself checks of its input, as a pydantic-core schema that is plain JSON.

A web process validates with it, and so coerces and refuses exactly as the graph would. Whatever depends on the
graph's own code, such as a validator or a reducer, is left unchecked: a refusal here must always be right.
"""

import dataclasses
from typing import Any

from langgraph.channels import LastValue
from langgraph.constants import START
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel

from reviews.steps.branches import Graph

Core = dict[str, Any]

ANYTHING: Core = {"type": "any"}
SCALARS = {"none", "bool", "int", "float", "decimal", "str", "date", "time", "datetime", "timedelta", "uuid"}
LIMITS = ("gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length")
MAX_DEPTH = 12


def accepts(graph: Graph) -> dict[str, Core]:
    checks = {}
    if isinstance(graph, CompiledStateGraph) and "__root__" not in graph.channels:
        builder = graph.builder
        # It is the first node that builds a state object. LangGraph only copies keys out of the input.
        first = [
            builder.nodes[end].input_schema for start, end in builder.edges if start == START and end in builder.nodes
        ]
        first += [branch.input_schema for branch in builder.branches.get(START, {}).values() if branch.input_schema]
        fields = _of_class(first[0] if first else dict).get("fields", {})
        plain = [key for key in builder.schemas[builder.input_schema] if isinstance(graph.channels.get(key), LastValue)]
        checks["input"] = {"type": "typed-dict", "fields": {key: fields[key] for key in plain if key in fields}}
    if graph.context_schema:
        checks["context"] = _of_class(graph.context_schema)
    return checks


def _of_class(cls: Any) -> Core:
    if isinstance(cls, type) and issubclass(cls, BaseModel):
        cls.model_rebuild()
        return _plain(dict(cls.__pydantic_core_schema__), {}, {}, 0)
    if not dataclasses.is_dataclass(cls):
        return ANYTHING
    fields = {
        each.name: _field(ANYTHING, each.default is dataclasses.MISSING and each.default_factory is dataclasses.MISSING)
        for each in dataclasses.fields(cls)
        if each.init
    }
    return {"type": "typed-dict", "fields": fields, "extra_behavior": "forbid"}


def _field(schema: Core, required: bool) -> Core:
    return {"type": "typed-dict-field", "schema": schema, "required": required}


def _plain(schema: Core, definitions: dict[str, Core], config: Core, depth: int) -> Core:
    def inner(part: Core | None, config: Core = config) -> Core:
        return _plain(part, definitions, config, depth + 1) if part and depth < MAX_DEPTH else ANYTHING

    limits = {key: schema[key] for key in LIMITS if type(schema.get(key)) in (int, float)}
    match schema["type"]:
        case "definitions":
            definitions.update({each["ref"]: each for each in schema["definitions"]})
            return inner(schema["schema"])
        case "definition-ref":
            return inner(definitions.get(schema["schema_ref"]))
        case "model" if not schema.get("custom_init"):
            return inner(schema["schema"], schema.get("config", {}))
        case "function-after" | "default" if "on_error" not in schema:
            return inner(schema["schema"])
        case "model-fields":
            named = {name: field for name, field in schema["fields"].items() if "validation_alias" not in field}
            fields = {name: _field(inner(f["schema"]), f["schema"]["type"] != "default") for name, f in named.items()}
            is_closed = config.get("extra_fields_behavior") == "forbid" and len(named) == len(schema["fields"])
            return {"type": "typed-dict", "fields": fields, "extra_behavior": "forbid" if is_closed else "ignore"}
        case "nullable":
            return {"type": "nullable", "schema": inner(schema["schema"])}
        case "list":
            return {"type": "list", "items_schema": inner(schema.get("items_schema"))} | limits
        case "dict":
            return {"type": "dict", "values_schema": inner(schema.get("values_schema"))}
        case "literal" if all(type(each) is str for each in schema["expected"]):
            return {"type": "literal", "expected": list(schema["expected"])}
        case "str" if any("str" in key for key in (*config, *schema)):  # Such as strip_whitespace: it changes the text.
            return ANYTHING
        case kind if kind in SCALARS:
            return {"type": kind} | limits
    return ANYTHING
