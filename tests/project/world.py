"""The outside world of the test graphs: files that a test reads and writes while the worker runs."""

import asyncio
import json
import operator
import os
import time
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.config import get_config
from langgraph.graph import START, StateGraph


class State(TypedDict, total=False):
    value: Any
    items: list
    results: Any
    log: Annotated[list, operator.add]


def _file(name, config=None):
    configurable = (config or get_config())["configurable"]
    return Path(os.environ["WORLD"], f"{configurable.get('case') or configurable.get('thread_id')}.{name}")


def did(effect):
    with _file("effects").open("a") as effects:
        effects.write(json.dumps(effect) + "\n")


def seen(name, default=None, config=None):
    return json.loads(_file(name, config).read_text()) if _file(name, config).exists() else default


def block_until(name):
    deadline = time.monotonic() + 60
    while not seen(name) and time.monotonic() < deadline:
        time.sleep(0.02)


async def wait_until(name):
    async with asyncio.timeout(60):
        while not seen(name):
            await asyncio.sleep(0.02)


def step(name):
    """A node that leaves a trace in the state and in the world."""

    def node(state):
        did(name)
        return {"log": [name]}

    node.__name__ = name
    return node


def line(*nodes, state=State, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**options)


def side_by_side(*nodes, join=None):
    builder = StateGraph(State)
    for node in nodes:
        builder.add_node(*node) if isinstance(node, tuple) else builder.add_node(node)
    names = list(builder.nodes)
    for name in names:
        builder.add_edge(START, name)
    if join:
        builder.add_node(join).add_edge(names, join.__name__)
    return builder.compile()
