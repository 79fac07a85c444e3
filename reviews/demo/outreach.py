from typing import TypedDict

from langgraph.graph import START, StateGraph

from reviews.steps import ask


class State(TypedDict, total=False):
    to: str
    name: str
    incident: str
    draft: dict[str, str]
    outcome: str


def write(state: State) -> State:
    body = (
        f"Hi {state.get('name', 'there')},\n\n"
        f"{state.get('incident', 'Our service was unavailable for part of yesterday.')} We are sorry for the trouble "
        "that this caused your team.\n\n"
        "No data was lost, and every delayed job has now run. We have added a credit of 10% to this month's invoice, "
        "and will send the full incident report by Friday.\n\n"
        "Kind regards,\nNorthwind Support"
    )
    to, subject = state.get("to", "customer@example.com"), "About Tuesday's outage, and a credit on your account"
    return {"draft": {"from": "support@northwind.example", "to": to, "subject": subject, "body": body}}


def send(state: State) -> State:
    answer = ask(
        f"Send an apology to {state['draft']['to']}?", state["draft"], description="Drafted from incident **INC-2291**."
    )
    return {"outcome": f"Sent to {answer.data['to']}." if answer else "Not sent."}


graph = StateGraph(State).add_sequence([write, send]).add_edge(START, "write").compile()
