"""The graphs that the stored databases are paused in. Add to them, but change none: users' graphs stay as they are."""

import dataclasses
import operator
from typing import Annotated, Any, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Send, interrupt
from pydantic import BaseModel

from reviews.demo.scripted import ScriptedModel
from reviews.steps import Branches, InterruptStep, ask


class State(TypedDict, total=False):
    value: Any
    log: Annotated[list, operator.add]


class Limit(BaseModel):
    euros: int


@dataclasses.dataclass
class Customer:
    name: str


def line(*nodes, state=State, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**options)


def logging(name, make):
    return name, lambda state: {"log": [make(state)]}


def asking(payload, **options):
    return line(logging("ask", lambda state: interrupt(payload, **options)))


def refund(state):
    answer = ask("Refund?", data={"amount": state["value"]})
    return [answer.by, answer.data]


@tool
def pay(to: str) -> str:
    """Pay someone."""
    return f"paid {to}"


@tool
def check(to: str) -> str:
    """Ask about someone."""
    return f"{to}: {interrupt(f'Pay {to}?')}"


def calling(name):
    return AIMessage("", tool_calls=[{"name": name, "args": {"to": to}, "id": to} for to in "AB"])


def agent(mode):
    model = ScriptedModel(
        script=lambda messages: AIMessage("done") if isinstance(messages[-1], ToolMessage) else calling("pay")
    )
    return create_agent(model, [pay], middleware=[HumanInTheLoopMiddleware({"pay": True}, interrupt_mode=mode)])


@task
def confirm(item):
    return interrupt(item)


@entrypoint()
def functional(input):
    return {"log": [confirm("Task?").result()]}


question = asking("Go on?")
twice = line(logging("ask", lambda state: [interrupt("First?"), interrupt("Second?")]))
typed = line(logging("ask", lambda state: interrupt("Limit?", response_schema=Limit).euros))
step = StateGraph(State).add_node(InterruptStep("ask", "Value?", "value")).add_edge(START, "ask")
approval = line(logging("refund", refund))
remembering = line(
    ("load", lambda state: {"value": Customer("Zoë")}),
    logging("ask", lambda state: [interrupt("Write?"), state["value"].name, get_config()["configurable"]["key"]]),
)
dividing = line(logging("ask", lambda state: 1 / interrupt("By what?")))
agent_inbox = asking([{"action_request": {"action": "pay", "args": {}}, "config": {"allow_accept": True}}])
batched, per_call = agent("batched"), agent("per_call")
tool_node = line(
    ("model", lambda state: {"messages": [calling("check")]}), ("tools", ToolNode([check])), state=MessagesState
)
before = line(logging("act", lambda state: "acted"), interrupt_before=["act"])
after = line(logging("act", lambda state: "acted"), logging("end", lambda state: "ended"), interrupt_after=["act"])
subgraph = line(("inner", question))
called_subgraph = line(logging("call", lambda state: question.invoke({})["log"]))
sends = StateGraph(State).add_node(*logging("ask", interrupt))
sends.add_conditional_edges(START, lambda state: [Send("ask", "A?"), Send("ask", "B?")], ["ask"])
branches = StateGraph(State).add_node(Branches("both", {"a": question, "b": before}, into="value"))
branches.add_edge(START, "both")
