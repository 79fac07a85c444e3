"""reviews.steps as an author's own unit tests would use it: with no console."""

import asyncio
import dataclasses
import os
import re
import subprocess
import sys
from typing import Any, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import is_invalid_resume
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel, ValidationError

from reviews.steps import INTERRUPT, Branches, InterruptStep, ask, is_interrupted
from tests.support.console import ROOT

CONFIG = {"configurable": {"thread_id": "1"}}


class DictState(TypedDict, total=False):
    a: Any
    b: Any


@dataclasses.dataclass
class DataclassState:
    a: Any = None
    b: Any = None


class ModelState(BaseModel):
    a: Any = None
    b: Any = None


def graph_of(node, state=DictState, **options):
    builder = StateGraph(state).add_node(node)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**{"checkpointer": InMemorySaver()} | options)


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, input: graph.invoke(input, CONFIG)
    return lambda graph, input: asyncio.run(graph.ainvoke(input, CONFIG))


def answered(invoke, graph, answer):
    invoke(graph, {"a": 0})
    return invoke(graph, Command(resume=answer))


class TestInterruptStep:
    @pytest.mark.parametrize("state", [DictState, DataclassState, ModelState])
    @pytest.mark.parametrize(
        ("keys", "stored"),
        [("a", {"a": {"a": 1, "b": 2}}), (["a", "b"], {"a": 1, "b": 2}), (["b"], {"a": 0, "b": 2}), (None, {"a": 0})],
    )
    def test_it_stores_the_answer(self, invoke, state, keys, stored):
        graph = graph_of(InterruptStep("ask", {"question": "?"}, keys), state)
        assert invoke(graph, {"a": 0})[INTERRUPT][0].value == {"question": "?"}
        assert invoke(graph, Command(resume={"a": 1, "b": 2})) == stored

    def test_a_list_of_keys_needs_a_dict(self, invoke):
        with pytest.raises(TypeError, match="needs a dict with a, b"):
            answered(invoke, graph_of(InterruptStep("ask", resume_value_map=["a", "b"])), "text")

    async def handle_later(error, state):
        return {"b": [type(error).__name__, state["a"]]}

    @pytest.mark.parametrize("handler", [lambda error: {"b": [type(error).__name__, 0]}, handle_later])
    def test_the_error_handler_gets_errors_and_never_the_pause(self, invoke, handler):
        graph = graph_of(InterruptStep("ask", resume_value_map=["a"], error_handler=handler))
        assert is_interrupted(invoke(graph, {"a": 0}))
        assert invoke(graph, Command(resume="text"))["b"] == ["TypeError", 0]

    def test_options_are_checked(self):
        with pytest.raises(ValueError, match="cannot be cached"):
            InterruptStep("ask", cache=True)
        with pytest.raises(TypeError, match="error_handlr"):
            InterruptStep("ask", error_handlr=print)

    def test_execute_can_be_awaited_from_a_node(self):
        async def node(state, runtime):
            return await InterruptStep("ask", resume_value_map="b").execute(state, runtime)

        assert answered(lambda graph, input: asyncio.run(graph.ainvoke(input, CONFIG)), graph_of(node), 5)["b"] == 5


class Refund(BaseModel):
    amount: int


class TestAsk:
    def graph(self, data, **options):
        def node(state):
            answer = ask("Refund?", data, **options)
            return {"a": bool(answer), "b": [answer.data, answer.comment, bool(answer.key)]}

        return graph_of(node)

    @pytest.mark.parametrize("approved", [True, False])
    def test_a_boolean_answers_it(self, invoke, approved):
        assert answered(invoke, self.graph({"amount": 1}), approved) == {"a": approved, "b": [{"amount": 1}, "", True]}

    def test_an_edit_comes_back_in_the_form_that_was_asked_about(self, invoke):
        edit = {"approved": True, "data": {"amount": 2}, "comment": "Less"}
        assert answered(invoke, self.graph({"amount": 1}, schema=Refund), edit)["b"] == [{"amount": 2}, "Less", True]
        assert answered(invoke, self.graph(Refund(amount=1)), edit)["b"][0] == Refund(amount=2)

    @pytest.mark.parametrize("bad", ["no", {"approved": "no"}, {"approved": True, "data": {"amount": "lots"}}])
    def test_a_bad_answer_is_refused_and_can_be_corrected(self, invoke, bad):
        graph = self.graph({"amount": 1}, schema=Refund)
        with pytest.raises(ValidationError) as refused:
            answered(invoke, graph, bad)
        assert is_invalid_resume(refused.value)
        assert invoke(graph, Command(resume=False))["a"] is False


def question(state):
    return {"b": interrupt("?")}


def silent(state):
    return {"a": {"type": "not a chunk"}, "b": [{INTERRUPT: "only data"}]}


def test_branches_run_as_subgraphs(invoke):
    graph = graph_of(Branches("each", graph_of(question, checkpointer=None), each="a", into="b"))
    invoke(graph, {"a": [{"a": 1}, {"a": 2}]})
    invoke(graph, Command(resume="x"))
    assert invoke(graph, Command(resume="y"))["b"] == [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("subgraphs", [False, True])
@pytest.mark.parametrize(
    "mode", ["updates", "values", "tasks", "debug", ["updates", "messages"], ["values", "custom"]], ids=str
)
def test_is_interrupted_reads_every_stream(version, subgraphs, mode):
    def pauses(node, **options):
        graph = graph_of(graph_of(node, checkpointer=None, **options))
        return any(
            map(is_interrupted, graph.stream({"a": 0}, CONFIG, stream_mode=mode, subgraphs=subgraphs, version=version))
        )

    assert (pauses(question), pauses(silent)) == (True, False)
    if "updates" in mode:  # The only mode in which LangGraph reports a breakpoint.
        assert pauses(silent, interrupt_before=["silent"])


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("mode", ["values", "updates"])
def test_is_interrupted_reads_every_result(version, mode):
    results = [
        graph_of(node).invoke({"a": 0}, CONFIG, version=version, stream_mode=mode) for node in (question, silent)
    ]
    assert list(map(is_interrupted, [*results, None, "text", (), 3])) == [True] + [False] * 5


def test_the_interrupt_key_is_spelled_in_one_place():
    spelling = [path.name for path in ROOT.glob("[rh]*/**/*.py") if re.search("__interrupt__", path.read_text())]
    assert spelling == ["results.py"]


def test_steps_and_the_client_import_without_django():
    code = "import sys, reviews.steps, reviews.client; sys.exit('django' in sys.modules)"
    env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    assert subprocess.run([sys.executable, "-W", "error", "-c", code], env=env, cwd=ROOT).returncode == 0
