"""What a review asks, as the cards at the top of its page."""

from dataclasses import dataclass
from typing import Any

from reviews.formats import Format, ToolCalls
from reviews.formats.breakpoint import Breakpoint
from reviews.jsondata import Path
from reviews.models import Review
from reviews.web.rendering.changes import before_and_after, show_of
from reviews.web.rendering.shapes import guess
from reviews.web.rendering.text import markdown, tag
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
    is_editable: bool = True


def cards(review: Review, budget: int = Renderer.budget, source: str | None = "/values/{of}/{id}/") -> list[Card]:
    """`source` serves further parts, with `{of}` and `{id}` filled in. With None, everything is drawn at once."""
    of_payload, of_inputs = (source and source.format(of=of, id=review.pk) for of in ("review", "inputs"))
    renderer, payload = Renderer(of_payload, show_of(review.pause), budget), review.payload
    if isinstance(review.pause, ToolCalls):
        return _calls(review.pause, renderer)
    if review.kind == "approval":
        is_cut = payload["title"] != review.title
        whole_title = [Card(renderer.render(payload["title"], ("title",)), is_editable=False)] if is_cut else []
        body = "" if payload["data"] is None else renderer.render(payload["data"], ("data",))
        return [*whole_title, Card(body, description=_description(payload["description"], ("description",), renderer))]
    if isinstance(review.pause, Breakpoint):
        draw = Renderer(of_inputs).render
        inputs = [
            Card(draw(each["input"], (index, "input")), f"What {each['node']} will run on", is_editable=False)
            for index, each in enumerate(review.pause.inputs)
        ]
        return [*inputs, Card(renderer.render(payload), "The graph's state")]
    if isinstance(payload, dict) and payload and guess(payload, "", {}) != "email":
        in_heading = [key for key in payload if payload[key] == review.title][:1]
        return [Card(renderer.record(payload, (), without=in_heading))]
    return [] if payload == review.title else [Card(renderer.render(payload))]


def as_edited(pause: Format, answer: Any) -> dict[str, Any]:
    """Under `data`, which is where `show` looks."""
    return {"data": before_and_after(pause, answer)[1]}


def edited_cards(pause: Format, answer: Any, source: str | None = None) -> list[Card]:
    """What goes ahead under this answer. `source` serves the parts of `as_edited`."""
    renderer, data = Renderer(source, show_of(pause)), as_edited(pause, answer)["data"]
    if isinstance(pause, ToolCalls):
        return [
            Card(
                renderer.render(args, ("data", name)) if isinstance(args, dict) else tag("strong", args), tool=call.tool
            )
            for call, (name, args) in zip(pause.calls, data.items(), strict=True)
        ]
    if not isinstance(pause, Breakpoint):
        return [Card(renderer.render(data, ("data",)))]
    reduced = ", ".join(key for key in answer.get("update", {}) if key in pause.reducers)
    caveat = f". The graph merges {reduced} with what it holds" if reduced else ""
    return [Card(renderer.render(data, ("data",)), f"The graph's state, as edited{caveat}")]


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
            found.append(
                Card(renderer.record(request, path, without=CALL_KEYS), "Also in this request", is_editable=False)
            )
    if "action_requests" in pause.payload and len(pause.payload) > 2:
        rest = renderer.record(pause.payload, (), without=["action_requests", "review_configs"])
        found.append(Card(rest, "Also in this request", is_editable=False))
    return found


def _requests(payload: Any) -> list[tuple[Path, dict[str, Any]]]:
    if isinstance(payload, list):
        return [((index,), request) for index, request in enumerate(payload)]
    if "action_requests" in payload:
        return [(("action_requests", index), request) for index, request in enumerate(payload["action_requests"])]
    return [((), payload)]
