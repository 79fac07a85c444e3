"""Reading checkpoints without running whatever they name.

LangGraph's default revives any callable. Its strict mode revives only types in a graph's annotations, and returns
dicts for the rest. This revives data classes of every kind, and calls nothing else.
"""

import dataclasses
import enum
import importlib
from typing import Any

import pydantic
import pydantic.v1
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer, _create_msgpack_ext_hook


class DataTypes:
    def __contains__(self, key: tuple[str, str]) -> bool:
        module, name = key
        if "__main__" in module.split("."):
            return False
        # A node may import its types only when it runs, which after a restart is later than they are read.
        found = vars(importlib.import_module(module)).get(name)
        return isinstance(found, type) and (
            issubclass(found, pydantic.BaseModel | pydantic.v1.BaseModel | enum.Enum)
            or dataclasses.is_dataclass(found)
            or (issubclass(found, tuple) and hasattr(found, "_fields"))
        )


class Serializer(JsonPlusSerializer):
    def __init__(self) -> None:
        allowed: Any = DataTypes()
        super().__init__(allowed_msgpack_modules=None, __unpack_ext_hook__=_create_msgpack_ext_hook(allowed))

    def pack(self, value: Any) -> bytes:
        kind, data = self.dumps_typed(value)
        return f"{kind}:".encode() + data

    def unpack(self, packed: bytes | memoryview) -> Any:
        kind, _, data = bytes(packed).partition(b":")
        return self.loads_typed((kind.decode(), data))
