from collections.abc import Mapping
from typing import Any

from langgraph.types import GraphOutput

INTERRUPT = "__interrupt__"
"""The key under which LangGraph reports a pause."""


def is_interrupted(chunk: Any) -> bool:
    """Whether a result of `invoke`, or a chunk of `stream`, reports a pause."""
    if isinstance(chunk, GraphOutput):
        return bool(chunk.interrupts) or is_interrupted(chunk.value)
    if isinstance(chunk, tuple):  # (mode, data), (namespace, data) or (namespace, mode, data)
        if len(chunk) < 2:
            return False
        return _reports_pause(chunk[-2], chunk[-1]) if isinstance(chunk[-2], str) else is_interrupted(chunk[-1])
    if isinstance(chunk, list):  # What invoke returns for any stream mode but "values".
        return any(map(is_interrupted, chunk))
    if not isinstance(chunk, Mapping):
        return False
    if {"type", "ns", "data"} <= chunk.keys():  # version="v2"
        return bool(chunk.get("interrupts")) or _reports_pause(chunk["type"], chunk["data"])
    if {"type", "step", "timestamp", "payload"} <= chunk.keys():
        return _reports_pause("debug", chunk)
    if {"id", "name", "error", "result", "interrupts"} <= chunk.keys():
        return _reports_pause("tasks", chunk)
    # A breakpoint's value is an empty tuple, so it is the key that counts.
    return INTERRUPT in chunk


def _reports_pause(mode: str, data: Any) -> bool:
    if not isinstance(data, Mapping):
        return False
    if mode == "debug":
        return data["type"] == "task_result" and _reports_pause("tasks", data["payload"])
    if mode == "tasks":
        return bool(data.get("interrupts"))
    return mode in ("values", "updates") and INTERRUPT in data
