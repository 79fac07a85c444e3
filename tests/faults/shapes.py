"""The graphs that faults are thrown at, and how a reviewer takes each to its end."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
ITEMS = {"items": [{"value": "a"}, {"value": "b"}]}


@dataclass
class Shape:
    pipeline: str
    input: Any = field(default_factory=lambda: {"log": ["input"]})
    turns: int = 1
    last_answer: tuple[int, Any] | None = None
    """For a graph that asks until it is content: how many times it asks, and the answer that ends it."""

    def vote(self, review, times_asked):
        """Each question gets an answer of its own, so that one which lands elsewhere shows in the final state."""
        if review["kind"] == "tool_calls":
            return {"verdict": "approve"}
        value = f"{review['title']} #{times_asked}"
        if review["kind"] in ("before", "after"):
            value = {"update": {"log": [value]}}
        elif self.last_answer and times_asked == self.last_answer[0]:
            value = self.last_answer[1]
        return {"verdict": "answer", "value": value}


SHAPES = [
    Shape("simple"),
    Shape("successive", turns=2),
    Shape("identical"),
    Shape("revisit", last_answer=(3, 0)),
    Shape("nested"),
    Shape("two_calls"),
    Shape("unsaved_subgraph"),
    Shape("functional", ["a", "b"]),
    Shape("functional_async", ["a", "a"]),
    Shape("parallel"),
    Shape("sends", {"items": ["x", "y"]}),
    Shape("subgraphs"),
    Shape("before"),
    Shape("after_last", turns=2),
    Shape("in_subgraph"),
    Shape("beside_question"),
    Shape("branches"),
    Shape("branches_nested", ITEMS),
    Shape("batched", HELLO),
    Shape("per_call", HELLO),
    Shape("tool_node", HELLO),
    Shape("tool_node_subgraphs", HELLO),
]


def drive(shape, send, case, seconds=60):
    """Take one thread to its end, and return all that must not depend on faults.

    `send(method, path, body, key)` makes a request, as often as it takes to get a reply.
    """
    deadline, times_asked, seen, turn = time.monotonic() + seconds, Counter(), set(), 1
    start = {"pipeline": shape.pipeline, "input": shape.input, "configurable": {"case": case["id"]}}
    path = f"/threads/{send('POST', '/threads', start, case['id'])['id']}"
    while time.monotonic() < deadline and (thread := send("GET", path))["status"] != "failed":
        if thread["status"] == "completed":
            if turn == shape.turns:
                break
            turn += 1
            send("POST", f"{path}/input", {"input": shape.input})
        elif unseen := [review for review in thread["reviews"] if review["id"] not in seen]:
            review = unseen[0]
            seen.add(review["id"])
            times_asked[review["title"]] += 1
            vote = shape.vote(review, times_asked[review["title"]])
            send("POST", f"/reviews/{review['id']}/decisions", {"digest": review["digest"], **vote})
        else:
            time.sleep(0.02)
    state = thread["state"]
    if isinstance(state, dict) and "messages" in state:
        state = [message["content"] for message in state["messages"]]
    reviews = send("GET", f"/reviews?thread={thread['id']}")["items"]
    return {
        "status": (thread["status"], thread["error"]),
        "state": state,
        "reviews": sorted((each["title"], each["status"], len(each["decisions"])) for each in reviews),
        # A node that a crash cut short runs again, so an effect may repeat. None may be missing, or new.
        "effects": sorted({json.dumps(effect) for effect in case.effects}),
    }


def difference(outcome, expected):
    return {key: f"{outcome[key]} and not {expected[key]}" for key in expected if outcome[key] != expected[key]}
