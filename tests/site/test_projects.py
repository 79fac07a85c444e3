"""Graphs arrive unmodified, through the langgraph.json that their authors already have."""

import asyncio
import json
import textwrap
from dataclasses import dataclass

import pytest
from langgraph.func import entrypoint
from langgraph_sdk.runtime import ServerRuntime

from reviews.engine.loading import Source
from reviews.engine.project import read_project
from reviews.errors import Invalid
from tests.support import site
from tests.support.console import refusal

GRAPH = """
import contextlib, os
from typing import Any, TypedDict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    said: Any

def build(said="hello"):
    node = lambda state: {"said": [said, interrupt("Go on?")]}
    return StateGraph(State).add_node("ask", node).add_edge(START, "ask")

builder = build()
graph = build().compile(checkpointer=InMemorySaver())
"""
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/base.py": GRAPH,
    "src/shop/relative.py": "from .base import graph",
    "libs/helpers/__init__.py": "WORD = 'from a dependency'",
    "my graphs/email.py": GRAPH,
    "email.py": GRAPH,
    "unset.py": "import os; os.environ['NO_SUCH_KEY']",
    "broken.py": "import not_installed",
    "factories.py": """
        import contextlib, os
        from helpers import WORD
        from langgraph_sdk.runtime import ServerRuntime
        from shop.base import build

        def plain(): return build(WORD)
        async def later(): return build().compile()
        def configured(config): return build(config["configurable"]["word"])
        def environment(): return build([os.environ["GREETING"], [name for name in os.environ if "HITL_" in name]])
        @contextlib.asynccontextmanager
        async def managed(config): yield build().compile()
        def served(runtime: ServerRuntime, config): return build(runtime.execution_runtime and "hello")
        def failing(): raise RuntimeError("no key")
        number = 3
    """,
    "memory.py": """
        from langgraph.graph import START, StateGraph
        from shop.base import State

        def embed(texts): return [[1.0 * text.count("cat"), 1.0 * text.count("dog"), 0.1] for text in texts]
        def recall(state, runtime):
            runtime.store.put(("pets",), state["said"], {"text": state["said"]})
            return {"said": [item.key for item in runtime.store.search(("pets",), query="a cat")]}
        graph = StateGraph(State).add_node(recall).add_edge(START, "recall")
    """,
    ".env": "\ufeffGREETING=Grüße\r\nHITL_DATABASE_URL=postgresql://elsewhere/x\r\nPGSSLMODE=bogus\r\nPGPASSWORD=theirs\r\n",
}
WORKING = {
    "compiled": "./src/shop/base.py:graph",
    "builder": "shop.base:builder",
    "relative": {"path": "./src/shop/relative.py:graph", "description": "Uses a relative import."},
    "odd_folder": "./my graphs/email.py:graph",
    "taken_name": "./email.py:graph",
    "later": "./factories.py:later",
    "managed": "./factories.py:managed",
    "served": "./factories.py:served",
}
BROKEN = {
    "broken": ("./broken.py:graph", "'not_installed', at line 1 of broken.py. Install the package"),
    "unset": ("./unset.py:graph", "KeyError: 'NO_SUCH_KEY', at line 1 of unset.py. Set that variable"),
    "no_file": ("./nowhere.py:graph", "There is no file"),
    "no_name": ("shop.base:grpah", "nothing named 'grpah'. Its graphs are: builder, graph."),
    "no_graph": ("./factories.py:number", "not a graph"),
    "failing": ("./factories.py:failing", "no key"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory, django_db_setup):
    folder = tmp_path_factory.mktemp("a project")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(textwrap.dedent(text).encode())
    graphs = WORKING | {name: path for name, (path, _) in BROKEN.items()} | {"memory": "memory:graph"}
    graphs |= {name: f"./factories.py:{name}" for name in ("plain", "configured", "environment")}
    config = {"graphs": graphs, "dependencies": [".", "./libs/helpers", "langchain_openai"], "env": ".env"}
    config |= {
        "store": {"index": {"embed": "./memory.py:embed", "dims": 3}},
        "auth": {},
        "http": {},
        "python_version": "3.11",
    }
    (folder / "langgraph.json").write_bytes(json.dumps(config, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    with site.fresh_console(folder / "langgraph.json") as console:
        yield console.serve()


def said(console, pipeline, **fields):
    api = console.api("ana")
    return api.decide(api.start(pipeline, **fields))["state"]["said"][0]


@pytest.mark.parametrize("pipeline", WORKING)
def test_every_way_to_name_a_graph_runs_on_the_consoles_checkpointer(project, pipeline):
    assert said(project, pipeline) == "hello"
    assert project.sql(
        "SELECT FROM checkpoints JOIN reviews_thread t ON thread_id = t.id::text WHERE pipeline = %s", pipeline
    )


def test_factories_get_the_threads_config_and_local_dependencies(project):
    assert said(project, "configured", configurable={"word": "mine"}) == "mine"
    assert said(project, "plain") == "from a dependency"


@dataclass
class Tenant:
    name: str


@pytest.mark.parametrize("annotation", [ServerRuntime[Tenant], "ServerRuntime[Tenant]"], ids=["type", "text"])
def test_a_factorys_runtime_has_a_typed_context_only_in_a_run(annotation):
    def factory(runtime: annotation):
        seen.append(runtime.execution_runtime and (runtime.context, runtime.store))
        return entrypoint()(lambda input: input)

    async def build(*arguments):
        async with Source("factory", factory).build(*arguments):
            pass

    seen = []
    asyncio.run(build({"configurable": {}}))
    asyncio.run(build({"configurable": {"thread_id": "1"}}, "the store", {"name": "acme"}))
    assert seen == [None, (Tenant("acme"), "the store")]


def test_graphs_get_the_env_file_and_none_of_the_consoles_settings(project):
    assert said(project, "environment") == ["Grüße", []]


def test_the_store_outlives_threads_and_searches_by_meaning(project):
    for text in ("dog dog", "cat", "dog and cat"):
        thread = project.api("ana").start("memory", {"said": text})
    assert (thread["error"], thread["state"]["said"]) == (None, ["cat", "dog and cat", "dog dog"])


@pytest.mark.parametrize("pipeline", BROKEN)
def test_a_graph_that_fails_to_load_is_shown_with_its_file_and_error(project, pipeline):
    response = project.api("ana").post("/threads", json={"pipeline": pipeline, "input": {}})
    assert refusal(response) == (422, "invalid")
    assert all(words in response.json()["detail"] and words in project.log for words in BROKEN[pipeline])


def test_unsupported_keys_are_named_at_load(project):
    assert [f'"{key}" is not supported' in project.log for key in ("auth", "http", "python_version")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"graphs": {},}', "line 1 column 15"),
        ("{}", "graphs"),
        ('{"graphs": {"a": []}}', "graphs.a"),
        ("[]", "top level"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_place(tmp_path, text, words):
    (tmp_path / "langgraph.json").write_text(text)
    with pytest.raises(Invalid, match=f"langgraph.json.*{words}"):
        read_project(tmp_path / "langgraph.json")


def test_a_removed_pipeline_fails_its_threads_until_it_is_restored(fresh_console, tmp_path):
    def deploy(graphs):
        console.stop()
        (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": graphs}))
        console.serve()

    (tmp_path / "graph.py").write_text(GRAPH)
    console = fresh_console(tmp_path / "langgraph.json")
    ana = console.api("ana")
    deploy({"hello": "./graph.py:graph"})
    paused = ana.start("hello")
    deploy({})
    assert "no longer in" in ana.answer(paused, "yes")["error"]
    deploy({"hello": "./graph.py:graph"})
    assert ana.act(paused, "retry")["state"]["said"] == ["hello", "yes"]
