import datetime
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from reviews.steps import InterruptStep


class Terms(BaseModel):
    plan: Literal["starter", "team", "enterprise"]
    seats: int = Field(ge=1, le=5000)
    starts_on: datetime.date
    single_sign_on: bool = False
    domains: list[str] = Field([], description="Email domains that may join.")


class State(TypedDict, total=False):
    company: str
    terms: dict[str, Any]
    account_manager: str
    region: str


def agree_terms(state: State) -> State:
    terms = interrupt(f"Which terms were agreed with {state.get('company', 'the customer')}?", response_schema=Terms)
    return {"terms": terms.model_dump(mode="json")}


builder = StateGraph(State).add_node(agree_terms)
builder.add_node(InterruptStep("assign", "Who looks after this account, and where?", ["account_manager", "region"]))
graph = builder.add_edge(START, "agree_terms").add_edge("agree_terms", "assign").compile()
