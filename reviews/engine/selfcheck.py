"""The hooks rest on LangGraph's internals. A worker proves that they hold before it takes a thread."""

from typing import Any, TypedDict

import langgraph.types
from django.core.exceptions import ImproperlyConfigured
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from reviews.engine.run import Halt, Run
from reviews.engine.scope import Scope
from reviews.engine.serde import Serializer
from reviews.models import ReviewStatus, Thread
from reviews.steps.branches import SCOPE


class State(TypedDict):
    answer: str


async def selfcheck() -> None:
    question: str | None = "first"

    async def ask(state: State) -> State:
        return {"answer": langgraph.types.interrupt(question) if question else "unasked"}

    graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile(InMemorySaver(), interrupt_before=["ask"])
    run = Run(Thread(pipeline="selfcheck"), [], Serializer(), hurry=lambda: None)

    async def advance(input: Any = None) -> Any:
        """The title of the review that opens, which is approved at once, or else how the graph ends."""
        run.halted = None
        try:
            state = await graph.ainvoke(input, {"configurable": {"thread_id": "selfcheck", SCOPE: Scope(run)}})
        except Halt:
            return "halted"
        for review in run.take_news().opened:
            review.status = ReviewStatus.DECIDED
            review.reply = {"value": {} if input else "yes", "digest": review.digest}
            return review.title
        return state["answer"]

    seen = [await advance({"answer": ""}), await advance()]
    for question in ("changed", None, "changed"):  # noqa: B007
        seen.append(await advance())
    if seen != ["Paused before ask", "first", "changed", "halted", "yes"]:
        raise ImproperlyConfigured(
            f"The worker cannot bind answers to questions on this LangGraph (its self-check saw {seen}). "
            "Install the version that hitl-console names."
        )
