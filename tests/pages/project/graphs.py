"""Graphs that ask whatever their input says, so that a test holds both the question and the answer."""

import operator
import os
import time
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send, interrupt

from reviews.steps import ask


class State(TypedDict, total=False):
    ask: Any
    schema: Any
    answer: Any
    notes: Annotated[list[str], operator.add]
    tags: list[str]


def chain(*nodes, state=State, **options):
    return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(**options)


def plain(state):
    return {"answer": interrupt(state["ask"], response_schema=state.get("schema"))}


def approve(state):
    answer = ask(**state["ask"])
    return {"answer": {"approved": answer.approved, "data": answer.data, "comment": answer.comment}}


def twice(state):
    return {"answer": [interrupt("First?"), interrupt("Second?")]}


def stamped(state):
    return {"answer": interrupt({"question": "Publish?", "at": time.time_ns()})}


def fragile(state):
    answer = interrupt("Charge the card?")
    if (Path(os.environ["WORLD"]) / "outage").exists():
        raise ConnectionError("The bank is down")
    return {"answer": answer}


def idle(state):
    return {}


def chat(state):
    return {"messages": [("ai", "Sent." if interrupt("Send the reply?") else "Not sent.")]}


question, approval, two, stamp, payment = map(chain, (plain, approve, twice, stamped, fragile))
stop = chain(idle, interrupt_before=["idle"])
conversation = chain(chat, state=MessagesState)

builder = StateGraph(State).add_node("left", lambda state: {"notes": [interrupt("Left?")]})
builder.add_node("right", lambda state: {"notes": [interrupt("Right?")]})
parallel = builder.add_edge(START, "left").add_edge(START, "right").compile()

sent = StateGraph(dict).add_node("pay", lambda order: {"paid": order["amount"]})
sent.add_conditional_edges(START, lambda state: Send("pay", {"amount": 9999}), ["pay"])
sent = sent.compile(interrupt_before=["pay"])
