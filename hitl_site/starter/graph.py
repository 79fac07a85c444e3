from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    amount: float
    paid: bool


def refund(state: State) -> State:
    approved = interrupt({"question": "Refund this order?", "amount": state.get("amount", 120)})
    return {"paid": approved is True}


graph = StateGraph(State).add_node(refund).add_edge(START, "refund")
