from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

STATEMENT = """\
UPDATE subscriptions
SET status = 'cancelled', cancelled_at = now()
WHERE status = 'past_due'
  AND last_payment_at < now() - interval '90 days'
  AND plan <> 'enterprise';"""


class State(TypedDict, total=False):
    ticket: str
    sql: str
    approved: bool
    outcome: str


def plan(state: State) -> State:
    return {"sql": state.get("sql") or STATEMENT}


def confirm(state: State) -> State:
    answer = interrupt(
        {
            "question": f"Run this change on billing-prod for {state.get('ticket', 'OPS-0')}?",
            "sql": state["sql"],
            "rows_affected": 214,
            "sample": [
                {"id": 88214, "account": "Fjord Analytics", "plan": "team", "days_overdue": 131},
                {"id": 90377, "account": "Blue Heron Studio", "plan": "starter", "days_overdue": 104},
                {"id": 91002, "account": "Okapi Logistics", "plan": "team", "days_overdue": 97},
            ],
        }
    )
    return {"approved": answer is True}


def execute(state: State) -> State:
    return {"outcome": "UPDATE 214" if state["approved"] else "Nothing was run."}


graph = StateGraph(State).add_sequence([plan, confirm, execute]).add_edge(START, "plan").compile()
