from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    topic: str
    outcome: str


def book(state: State) -> State:
    args = {
        "title": state.get("topic", "Catch-up"),
        "attendees": ["priya@example.com", "tom@example.com"],
        "day": "Thursday",
        "minutes": 45,
    }
    request = {
        "action_request": {"action": "schedule_meeting", "args": args},
        "config": {"allow_accept": True, "allow_edit": True, "allow_respond": True, "allow_ignore": True},
        "description": "Both calendars are free on **Thursday afternoon**.",
    }
    (reply,) = interrupt([request])
    if reply["type"] == "edit":
        args = reply["args"]["args"]
    is_booked = reply["type"] in ("accept", "edit")
    return {
        "outcome": f"Booked {args['title']} for {args['day']}." if is_booked else f"Not booked. {reply['args'] or ''}"
    }


graph = StateGraph(State).add_node(book).add_edge(START, "book").compile()
