from typing import Any, TypedDict

from langgraph.graph import START, StateGraph

from reviews.steps import Branches, ask


class State(TypedDict, total=False):
    vendor: str
    approved: bool
    checks: dict[str, Any]
    outcome: str


def liability(state: State) -> State:
    clause = (
        "## 9.2 Liability\n\nThe vendor's total liability is capped at **six months** of fees. Our standard is twelve."
    )
    title = f"Accept the liability cap from {state.get('vendor', 'the vendor')}?"
    return {"approved": bool(ask(title, {"clause": clause}, show={"clause": "markdown"}))}


def budget(state: State) -> State:
    costs = {"annual_cost": 48000, "currency": "USD", "cost_centre": "0071", "term_months": 24}
    title = f"Commit budget to {state.get('vendor', 'the vendor')}?"
    return {"approved": bool(ask(title, costs, show={"annual_cost": "money:USD"}))}


def sign(state: State) -> State:
    objections = [name for name, result in state["checks"].items() if not result["approved"]]
    return {"outcome": f"Not signed: {' and '.join(objections)} objected." if objections else "Signed."}


legal = StateGraph(State).add_node(liability).add_edge(START, "liability")
finance = StateGraph(State).add_node(budget).add_edge(START, "budget")
builder = (
    StateGraph(State).add_node(Branches("review", {"legal": legal, "finance": finance}, into="checks")).add_node(sign)
)
graph = builder.add_edge(START, "review").add_edge("review", "sign").compile()
