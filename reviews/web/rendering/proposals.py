"""What a review asks, as the cards at the top of its page."""

from dataclasses import dataclass
from typing import Any

from reviews.formats import ToolCalls
from reviews.formats.breakpoint import Breakpoint
from reviews.jsondata import Path
from reviews.models import Review
from reviews.web.rendering.shapes import guess
from reviews.web.rendering.text import markdown
from reviews.web.rendering.values import CHARACTERS_AT_ONCE, Renderer

# What the cards of tool calls, and their buttons, already stand for.
CALL_KEYS = {"action_request", "action_requests", "review_configs", "config", "type", "tool_call_id"}
CALL_KEYS |= {"name", "args", "description"}


@dataclass
class Card:
    body: str
    heading: str = ""
    tool: str = ""
    description: str = ""
    """The agent's own words, which need not match what will run."""


def renderer_of(review: Review) -> Renderer:
    show = review.payload["show"] if review.kind == "approval" else None
    return Renderer(f"/values/review/{review.pk}/", show if isinstance(show, dict) else {})


def cards(review: Review, budget: int = Renderer.budget) -> list[Card]:
    renderer, payload = renderer_of(review), review.payload
    renderer.budget = budget
    if isinstance(review.pause, ToolCalls):
        return _calls(review.pause, renderer)
    if review.kind == "approval":
        whole_title = [Card(renderer.render(payload["title"], ("title",)))] if payload["title"] != review.title else []
        body = "" if payload["data"] is None else renderer.render(payload["data"], ("data",))
        return [*whole_title, Card(body, description=_description(payload["description"], ("description",), renderer))]
    if isinstance(review.pause, Breakpoint):
        of_inputs = Renderer(f"/values/inputs/{review.pk}/")
        inputs = [
            Card(of_inputs.render(each["input"], (index, "input")), f"What {each['node']} will run on")
            for index, each in enumerate(review.pause.inputs)
        ]
        return [*inputs, Card(renderer.render(payload), "The graph's state")]
    if isinstance(payload, dict) and payload and guess(payload, "", {}) != "email":
        in_heading = [key for key in payload if payload[key] == review.title][:1]
        return [Card(renderer.record(payload, (), without=in_heading))]
    return [] if payload == review.title else [Card(renderer.render(payload))]


def _description(value: Any, path: Path, renderer: Renderer) -> str:
    if isinstance(value, str) and len(value) <= CHARACTERS_AT_ONCE:
        return markdown(value) if value else ""
    return "" if value is None else renderer.render(value, path)


def _calls(pause: ToolCalls, renderer: Renderer) -> list[Card]:
    found = []
    for call, (path, request) in zip(pause.calls, _requests(pause.payload), strict=True):
        inner = ("action_request",) if "action_request" in request else ()
        body = renderer.render(call.args, (*path, *inner, "args"))
        # The middleware's default description only repeats the tool's name and arguments.
        is_echo = call.description == f"Tool execution requires approval\n\nTool: {call.tool}\nArgs: {call.args}"
        description = "" if is_echo else _description(call.description, (*path, "description"), renderer)
        found.append(Card(body, tool=call.tool, description=description))
        if request.keys() - CALL_KEYS:
            found.append(Card(renderer.record(request, path, without=CALL_KEYS), "Also in this request"))
    if "action_requests" in pause.payload and len(pause.payload) > 2:
        rest = renderer.record(pause.payload, (), without=["action_requests", "review_configs"])
        found.append(Card(rest, "Also in this request"))
    return found


def _requests(payload: Any) -> list[tuple[Path, dict[str, Any]]]:
    if isinstance(payload, list):
        return [((index,), request) for index, request in enumerate(payload)]
    if "action_requests" in payload:
        return [(("action_requests", index), request) for index, request in enumerate(payload["action_requests"])]
    return [((), payload)]
