from typing import Any, Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel, Field

from reviews.steps import ask


class Refund(BaseModel):
    order: str
    customer: str
    amount: float = Field(gt=0)
    currency: Literal["EUR", "USD", "GBP"]
    reason: str


class Request(BaseModel):
    order: str = Field(examples=["A-10482"])
    customer: str = Field(examples=["Marta Keller"])
    amount: float = Field(gt=0, examples=[120])
    currency: Literal["EUR", "USD", "GBP"] = "EUR"
    reason: str = "The customer asked for a refund."


class State(Request):
    assessment: str = ""
    approved: dict[str, Any] | None = None
    key: str = ""
    outcome: str = ""


class Update(TypedDict, total=False):
    assessment: str
    approved: dict[str, Any]
    key: str
    outcome: str


def assess(state: State) -> Update:
    size = "above" if state.amount > 100 else "within"
    return {
        "assessment": f"The order is inside the **30-day window**, and the amount is {size} the usual limit of 100."
    }


def review(state: State) -> Update:
    answer = ask(
        f"Refund {state.amount:,.2f} {state.currency} to {state.customer}?",
        data=state.model_dump(include=set(Refund.model_fields)),
        description=state.assessment,
        schema=Refund,
        show={"amount": f"money:{state.currency}"},
    )
    if not answer:
        return {"outcome": f"Declined by {answer.by}. {answer.comment}".strip()}
    return {"approved": answer.data, "key": answer.key}


def pay(state: State) -> Update:
    refund = Refund.model_validate(state.approved)
    return {
        "outcome": f"Refunded {refund.amount:,.2f} {refund.currency} for {refund.order} (payment {state.key[-8:]})."
    }


builder = StateGraph(State, input_schema=Request).add_sequence([assess, review]).add_node(pay)
builder.add_edge(START, "assess")
builder.add_conditional_edges("review", lambda state: "pay" if state.approved else END, ["pay", END])
graph = builder.compile()
