"""Plain LangGraph, so that every contestant runs the same code."""

import asyncio
import time
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    amount: int
    note: Any
    proposal: dict
    approved: Any
    paid: int


async def propose(state):
    return {"proposal": {"question": "Refund this order?", "amount": state["amount"], "note": state.get("note")}}


async def review(state):
    return {"approved": interrupt(state["proposal"])}


async def pay(state):
    return {"paid": state["amount"] if state["approved"] is True else 0}


async def think(state):
    await asyncio.sleep(5)


def think_sync(state):
    time.sleep(5)


def line(*nodes):
    return StateGraph(State).add_sequence(nodes).add_edge(START, nodes[0].__name__)


builder = line(propose, review, pay)
refund = builder.compile()
slow_async, slow_sync = line(think).compile(), line(think_sync).compile()
