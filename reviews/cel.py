"""CEL expressions over JSON. Evaluating one never raises: a missing field or a wrong type gives a `Failure`."""

import functools
import re
from dataclasses import dataclass
from typing import Any

import orjson
from cel_expr_python import cel
from cel_expr_python.ext import ext_optional, ext_strings

from reviews.errors import Invalid
from reviews.jsondata import jsonable

KINDS = {"string": "text", "int64": "a number", "double": "a number", "bool": "true or false", "null_type": "null"}


@dataclass(frozen=True)
class Failure:
    reason: str


class Expression:
    def __init__(self, source: str, variables: tuple[str, ...], field: str | None = None) -> None:
        """Refuses bad syntax and unknown names, with their line and column. `field` says where the source is from."""
        try:
            self._program = _compile(source, variables)
        except RuntimeError as error:
            raise Invalid(f"{_plain(error)}. The variables are: {', '.join(variables)}.", field=field) from None

    def value(self, given: cel.Activation) -> Any:
        """The result as JSON, or a Failure."""
        try:
            result = self._program.eval(given)
            plain = result.plain_value()
        except (RuntimeError, ValueError, OverflowError) as error:
            return Failure(_plain(error))
        return Failure(_plain(plain)) if result.type() == cel.Type.ERROR else jsonable(plain)

    def holds(self, given: cel.Activation) -> bool | Failure:
        result = self.value(given)
        return result if isinstance(result, bool | Failure) else Failure("The result is neither true nor false")


def bind(variables: dict[str, Any]) -> cel.Activation:
    """Values for any number of expressions. Each is converted once, when one of them first reads it."""
    if b"\\u0000" in (text := orjson.dumps(variables)):
        # The library cuts text off at a NUL, so "ops@example.com\0anything" would equal "ops@example.com".
        variables = orjson.loads(text.replace(b"\\u0000", b"\\ufffd"))
    return _environment(frozenset(variables)).Activation(variables)


@functools.cache
def _environment(variables: frozenset[str]) -> cel.Env:
    extensions = [ext_optional.ExtOptional(), ext_strings.ExtStrings()]
    return cel.NewEnv(variables=dict.fromkeys(variables, cel.Type.DYN), extensions=extensions)


@functools.lru_cache(1024)
def _compile(source: str, variables: tuple[str, ...]) -> cel.Expression:
    return _environment(frozenset(variables)).compile(source)


def _plain(error: object) -> str:
    text = re.sub(r"^([A-Z_]+: )+| \(in container ''\)", "", str(error).partition("\n")[0])
    if types := re.match(r"No matching overloads found : .*\((.*), (.*)\)", text):
        return "it needs two values of one kind, and got {} and {}".format(
            *(KINDS.get(each, each) for each in types.groups())
        )
    text = re.sub(r"^Key not found in map : (.*)", r"there is no field \1", text)
    return re.sub(r"^<input>:(\d+):(\d+)", r"At line \1, column \2", text)
