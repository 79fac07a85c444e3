"""Choosing the control for a value, from its JSON Schema or else from what it holds now."""

import contextlib
import datetime
from typing import Any

import jsonpointer

from reviews.formats.schemas import Schema
from reviews.jsondata import ABSENT

KINDS = {"string": "text", "number": "number", "integer": "number", "object": "object", "array": "list"}
TYPES = {str: "string", int: "number", float: "number", dict: "object", list: "array", bool: "boolean"}
MOST_HOPS = 10


def simplified(given: Any, root: Schema) -> Schema:
    """With references followed, and "this or null" as this and `nullable`."""
    schema: Schema = given if isinstance(given, dict) else {}
    for _ in range(MOST_HOPS):
        options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(schema.get("type"), list):
            options = [{"type": name} for name in schema["type"]]
        real = [each for each in options if each != {"type": "null"}] if isinstance(options, list) else []
        if str(schema.get("$ref")).startswith("#/"):
            inner = jsonpointer.resolve_pointer(root, schema["$ref"][1:], None)
        elif len(real) == 1:
            inner, schema = real[0], schema | {"nullable": len(options or ()) > 1}
        else:
            break
        outer = {key: schema[key] for key in schema.keys() - {"$ref", "anyOf", "oneOf", "allOf", "type"}}
        schema = inner | outer if isinstance(inner, dict) else outer
    return schema


def part(schema: Schema, keyword: str, of_type: type) -> Any:
    """A keyword's value. A graph's schema may be faulty, and its review must open all the same."""
    return schema[keyword] if isinstance(schema.get(keyword), of_type) else of_type()


def choices(schema: Schema, value: Any) -> list[Any]:
    if "const" in schema:
        return [schema["const"]]
    is_boolean = schema.get("type", TYPES.get(type(value))) == "boolean"
    options = part(schema, "enum", list) or ([True, False] if is_boolean else [])
    return [*options, None] if options and schema.get("nullable") and None not in options else options


def kind_of(schema: Schema, value: Any) -> str:
    if choices(schema, value):
        return "choice"
    is_empty, held = value is ABSENT or value is None, TYPES.get(type(value))
    kind = KINDS.get(str(schema.get("type", "object" if "properties" in schema else held)))
    if kind is None:
        return "any" if is_empty else "json"
    if not is_empty and KINDS.get(str(held)) != kind:
        return "json"
    if kind == "object" and not part(schema, "properties", dict) and (is_empty or not value):
        return "json"
    if kind == "list" and "prefixItems" in schema:
        return "json"
    return "date" if kind == "text" and schema.get("format") == "date" and (is_empty or _is_date(value)) else kind


def _is_date(text: str) -> bool:
    """A date input would silently empty itself of anything else."""
    with contextlib.suppress(ValueError):
        return datetime.date.fromisoformat(text).isoformat() == text
    return False
