import operator
from typing import Annotated, TypedDict

from graphs import refund
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send, interrupt

from reviews.steps import Branches


class Items(TypedDict, total=False):
    items: list
    results: Annotated[list, operator.add]


def reply(state):
    return {"messages": [("assistant", str(interrupt("Send this reply?")))]}


def check(item):
    return {"results": [interrupt(item)]}


chat = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
branches = StateGraph(Items).add_node(Branches("each", refund, each="items", into="results")).add_edge(START, "each")
sends = StateGraph(Items).add_node(check)
sends.add_conditional_edges(START, lambda state: [Send("check", item) for item in state["items"]], ["check"])
