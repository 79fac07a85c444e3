"""Reading checkpoints without running whatever they name.

LangGraph's default revives any callable. Its strict mode revives only types in a graph's annotations, and returns
dicts for the rest. This revives data classes of every kind, from code that is the project's or is loaded already.
"""

import dataclasses
import enum
import importlib
import sys
from pathlib import Path
from typing import Any

import pydantic
import pydantic.v1
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer, _create_msgpack_ext_hook


class DataTypes:
    def __init__(self, import_roots: list[Path]) -> None:
        self.import_roots = import_roots

    def __contains__(self, key: tuple[str, str]) -> bool:
        module, name = key
        if module not in sys.modules and self._is_project_module(module):
            importlib.import_module(module)
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        return isinstance(found, type) and (
            issubclass(found, pydantic.BaseModel | pydantic.v1.BaseModel | enum.Enum)
            or dataclasses.is_dataclass(found)
            or (issubclass(found, tuple) and hasattr(found, "_fields"))
        )

    def _is_project_module(self, module: str) -> bool:
        """A node may import its types only when it runs, which after a restart is later than they are read."""
        parts = module.split(".")
        return all(part.isidentifier() and part != "__main__" for part in parts) and any(
            root.joinpath(*parts).with_suffix(".py").exists() or root.joinpath(*parts, "__init__.py").exists()
            for root in self.import_roots
        )


class Serializer(JsonPlusSerializer):
    def __init__(self, import_roots: list[Path]) -> None:
        allowed: Any = DataTypes(import_roots)
        super().__init__(allowed_msgpack_modules=None, __unpack_ext_hook__=_create_msgpack_ext_hook(allowed))

    def pack(self, value: Any) -> bytes:
        kind, data = self.dumps_typed(value)
        return f"{kind}:".encode() + data

    def unpack(self, packed: bytes | memoryview) -> Any:
        kind, _, data = bytes(packed).partition(b":")
        return self.loads_typed((kind.decode(), data))
