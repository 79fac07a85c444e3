from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class Order(TypedDict, total=False):
    amount: float


class State(Order, total=False):
    paid: bool


def refund(state: State) -> State:
    approved = interrupt({"question": "Refund this order?", "amount": state.get("amount", 120)})
    return {"paid": approved is True}


graph = StateGraph(State, input_schema=Order).add_node(refund).add_edge(START, "refund")
