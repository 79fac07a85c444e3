import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt


class State(TypedDict, total=False):
    expenses: list[dict[str, Any]]
    reimbursed: Annotated[list[str], operator.add]


def check(state: State) -> State:
    (expense,) = state["expenses"]
    question = {"question": f"Reimburse {expense['item']}?", **expense}
    return {"reimbursed": [expense["item"]] if interrupt(question, response_schema=bool) else []}


def fan_out(state: State) -> list[Send]:
    return [Send("check", {"expenses": [expense]}) for expense in state.get("expenses", [])]


graph = StateGraph(State).add_node(check).add_conditional_edges(START, fan_out, ["check"]).compile()
