"""Building and checking the JSON Schemas of answers."""

from typing import Any

import jsonschema
import referencing
import referencing.exceptions

from reviews.errors import Invalid
from reviews.jsondata import dotted

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}


def record(required: Schema, optional: Schema | None = None) -> Schema:
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def exactly(items: list[Schema]) -> Schema:
    return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}


def errors(value: Any, schema: Schema | None) -> list[Invalid]:
    """Every way in which `value` fails `schema`, each naming its field."""
    if schema is None:
        return []
    validator = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # An empty registry, because the default one fetches a remote $ref.
    checker = validator(schema, registry=referencing.Registry(), format_checker=validator.FORMAT_CHECKER)
    try:
        found = [_likeliest(error) for error in checker.iter_errors(value)]
    except (referencing.exceptions.Unresolvable, jsonschema.exceptions.UnknownType, TypeError, AttributeError) as error:
        return [Invalid(f"The graph's own schema is faulty, so no answer can be checked: {error}", field="value")]
    return [Invalid(error.message[:300], field=dotted(["value", *error.absolute_path])) for error in found]


def validate(value: Any, schema: Schema | None) -> None:
    if found := errors(value, schema):
        raise found[0]


def _likeliest(error: jsonschema.ValidationError) -> jsonschema.ValidationError:
    """Among alternatives told apart by `type`, the failure of the one that the sender meant."""
    other_kinds = {each.schema_path[0] for each in error.context if list(each.path) == ["type"]}
    meant = [each for each in error.context if each.schema_path[0] not in other_kinds]
    return _likeliest(jsonschema.exceptions.best_match(meant)) if meant else error
