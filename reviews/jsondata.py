"""JSON as the console reads, shows and fingerprints it."""

import base64
import contextlib
import copy
import dataclasses
import datetime
import enum
import hashlib
import json
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import jsonpointer
import orjson
from pydantic import BaseModel

from reviews.errors import Invalid, Malformed

MAX_BYTES = 10 * 1024 * 1024
MAX_DEPTH = 100
PADDING = 256 - MAX_DEPTH
"""orjson refuses 255 levels, so inside this many lists it refuses what may be too deep for us."""
INT64 = range(-(2**63), 2**63)
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

Path = tuple[str | int, ...]


def parse(text: bytes | str, field: str | None = None) -> Any:
    """Read JSON that a person or a program sent. `field` names the form field that it came from."""
    if isinstance(text, str):
        text = text.encode(errors="surrogatepass")
    try:
        # Python will not convert thousands of digits. The first thirty are enough for `check` to refuse them by name.
        value = json.loads(text, parse_int=lambda digits: int(digits[:30]))
    except ValueError as error:
        raise Malformed(f"This is not valid JSON: {error}.", field=field) from None
    except RecursionError:
        raise Invalid(f"JSON may be nested at most {MAX_DEPTH} levels deep.", field=field) from None
    check(value, (field,) if field else ())
    return value


def check(value: Any, path: Path = ()) -> None:
    """Refuse a JSON value that PostgreSQL or a checkpoint cannot hold."""
    problem = None
    if len(path) < 2 and (text := _as_plain_json(value, PADDING)) and b"\\u0000" not in text:
        return
    if isinstance(value, str):
        if UNSTORABLE.search(value):
            problem = "Text may not hold a NUL character or half of a surrogate pair."
    elif isinstance(value, dict | list):
        if len(path) > MAX_DEPTH:
            raise Invalid(f"JSON may be nested at most {MAX_DEPTH} levels deep.", field=dotted(path[:3]))
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check(key, path)
            check(item, (*path, key))
    elif isinstance(value, float) and not math.isfinite(value):
        problem = "A number must be finite."
    elif isinstance(value, int) and value not in INT64:
        problem = "A whole number must fit in 64 bits. Send a larger one as text."
    if problem:
        raise Invalid(problem, field=dotted(path) or None)


def _as_plain_json(value: Any, padding: int = 0) -> bytes | None:
    """Its JSON, if it is a list or dict that is exactly that already. This takes a tenth of the time of a walk."""
    if type(value) not in (dict, list):
        return None
    nested = value
    for _ in range(padding):
        nested = [nested]
    try:
        text = orjson.dumps(nested, option=orjson.OPT_STRICT_INTEGER | orjson.OPT_PASSTHROUGH_DATACLASS)[
            padding : -padding or None
        ]
    except TypeError:
        return None
    return text if orjson.loads(text) == value else None


def dotted(path: Iterable[str | int]) -> str:
    return ".".join(map(str, path))


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def jsonable(value: Any, depth: int = 0) -> Any:
    """The JSON form of anything that a graph holds. The same value gives the same form in every process."""
    if isinstance(value, enum.Enum):
        return jsonable(value.value, depth)
    if isinstance(value, str):
        return str.__str__(value) if value.isascii() else value.encode(errors="backslashreplace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if int(value) in INT64 else str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if depth > 2 * MAX_DEPTH:
        raise Invalid(f"A value refers to itself, or is nested more than {2 * MAX_DEPTH} levels deep.")
    if depth < 2 and (text := _as_plain_json(value)):
        return orjson.loads(text)
    if isinstance(value, Mapping):
        return _object(value, depth + 1)
    if isinstance(value, list | tuple | deque):
        return [jsonable(item, depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((jsonable(item, depth + 1) for item in value), key=canonical)
    return jsonable(_plainer(value), depth + 1)


def _object(mapping: Mapping[Any, Any], depth: int) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for key, item in mapping.items():
        name = jsonable(key, depth)
        name = name if isinstance(name, str) else canonical(name).decode()
        while name in shown:  # The keys 1 and "1" must not hide one another.
            name += "'"
        shown[name] = jsonable(item, depth)
    return shown


def _plainer(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return f"base64:{base64.b64encode(value).decode()}"
    if hasattr(value, "tolist"):  # str() of an array leaves out its middle.
        return value.tolist()
    text = str(value)
    # A default repr holds an address, which differs on each run and would make every answer look stale.
    if re.search(r" at 0x[0-9a-f]+>$", text):
        public = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
        return public or re.sub(r" at 0x[0-9a-f]+>$", ">", text)
    return text


def canonical(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


class Absent(enum.Enum):
    """No value at all, where `null` is a value."""

    ABSENT = enum.auto()


ABSENT = Absent.ABSENT


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def masked(value: Any, leaves: Sequence[str], parts: Sequence[str]) -> Any:
    """`value` with these pointers blanked. What has vanished, or a leaf that has grown children, is left to differ."""
    if leaves or parts:
        value = copy.deepcopy(value)
    for pointer in (*leaves, *parts):
        with contextlib.suppress(jsonpointer.JsonPointerException, TypeError):  # TypeError: it points into text.
            found = jsonpointer.resolve_pointer(value, pointer)
            if pointer in parts or not isinstance(found, dict | list):
                value = jsonpointer.set_pointer(value, pointer, None) if pointer else None
    return value
