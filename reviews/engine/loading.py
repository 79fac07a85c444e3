"""Importing a project's graphs, and building the one that a thread runs."""

import contextlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
import typing
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from django.conf import settings
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import run_in_executor
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.pregel.main import _coerce_context
from langgraph_sdk.runtime import ServerRuntime, _ExecutionRuntime, _ReadRuntime
from psycopg import pq

from reviews.engine.project import Project
from reviews.steps.branches import Branches, Graph


class Unloadable(Exception):
    pass


@dataclass
class Source:
    """One entry of `graphs`: what it names, or why that could not be imported."""

    path: str
    target: Any = None
    error: str = ""
    traceback: str = ""

    def fail(self, error: BaseException) -> None:
        self.error = f"{self.path} failed to load. {_explain(error)}"
        self.traceback = "".join(traceback.format_exception(error))

    @property
    def takes_config(self) -> bool:
        return not isinstance(self.target, Pregel) and bool(_parameters(self.target))

    @contextlib.asynccontextmanager
    async def build(self, config: RunnableConfig, store: Any = None, context: Any = None) -> AsyncIterator[Graph]:
        """A factory is called for each run, as LangGraph's own server does."""
        if self.error:
            raise Unloadable(self.error)
        async with contextlib.AsyncExitStack() as stack:
            graph = self.target
            if not isinstance(graph, Pregel):
                arguments = {
                    parameter.name: config if kind == "config" else _runtime(graph, parameter, config, store, context)
                    for kind, parameter in _parameters(graph).items()
                }
                graph = await run_in_executor(None, lambda: self.target(**arguments))
            if inspect.isawaitable(graph):
                graph = await graph
            if isinstance(graph, contextlib.AbstractAsyncContextManager):
                graph = await stack.enter_async_context(graph)
            elif isinstance(graph, contextlib.AbstractContextManager):
                graph = stack.enter_context(graph)
            if not isinstance(graph, StateGraph | Pregel):
                raise Unloadable(f"{self.path} gave a value of type {type(graph).__name__}, and not a graph.")
            yield _as_root(graph)


def _explain(error: BaseException) -> str:
    """What went wrong, where in the project, and the usual cure."""
    if isinstance(error, Unloadable):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    text = f"{type(error).__name__}: {error}"
    for frame in reversed(frames):
        if (path := Path(frame.filename)).is_relative_to(Path.cwd()) and not path.is_relative_to(sys.prefix):
            text += f", at line {frame.lineno} of {path.name}"
            break
    if isinstance(error, ModuleNotFoundError) and error.name:
        package = error.name.partition(".")[0].replace("_", "-")
        return f"{text}. Install the package that has it, likely `pip install {package}`, or add it to `dependencies`."
    if isinstance(error, KeyError) and frames[-1].filename == "<frozen os>":
        return f"{text}. Set that variable for `hitl`, or in the file that `env` names in langgraph.json."
    return text


def _parameters(factory: Any) -> dict[str, inspect.Parameter]:
    """Those by which it takes the "config" and the "runtime"."""
    found: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(factory).parameters.items():
        is_required = parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        if "ServerRuntime" in str(parameter.annotation):
            found.setdefault("runtime", parameter)
        elif name == "config" or is_required or "RunnableConfig" in str(parameter.annotation):
            found.setdefault("config", parameter)
    return found


def _runtime(factory: Any, parameter: inspect.Parameter, config: RunnableConfig, store: Any, context: Any) -> Any:
    if "thread_id" not in config["configurable"]:
        return _ReadRuntime(access_context="assistants.read", store=store)
    # The graph that would name its context's type is not built yet, so only `ServerRuntime[Type]` can.
    hint = parameter.annotation
    with contextlib.suppress(NameError):
        imported_for_typing = {"ServerRuntime": ServerRuntime, "RunnableConfig": RunnableConfig}
        hint = typing.get_type_hints(factory, localns=imported_for_typing).get(parameter.name)
    schema = next((each for each in typing.get_args(hint) if isinstance(each, type)), None)
    return _ExecutionRuntime(access_context="threads.create_run", store=store, context=_coerce_context(schema, context))


def _as_root(graph: Any) -> Graph:
    if isinstance(graph, StateGraph):
        return graph.compile()
    # The console's checkpointer is passed with each call, and so replaces any other. True and False would overrule it.
    return graph.copy({"checkpointer": None}) if isinstance(graph.checkpointer, bool) else graph  # type: ignore[no-any-return]


def enter(project: Project) -> None:
    """Give this process the environment that the project's code expects, without the console's secrets."""
    # libpq reads PGHOST and its kin on each connect, so what they mean to the console is fixed before they change.
    for option in pq.Conninfo.get_defaults():
        if option.envvar and option.envvar.decode() in project.env and option.keyword != b"service":
            options: Any = settings.DATABASES["default"]["OPTIONS"]
            options.setdefault(option.keyword.decode(), (option.val or b"").decode())
    for name in list(os.environ):
        if name.startswith("HITL_") or name == "DJANGO_SETTINGS_MODULE":
            del os.environ[name]
    os.environb.update({name.encode(): value.encode() for name, value in project.env.items()})
    os.chdir(project.folder)
    sys.path[:0] = map(str, project.import_roots)


def load(project: Project) -> dict[str, Source]:
    sources = {name: Source(entry.path) for name, entry in project.graphs.items()}
    for source in sources.values():
        try:
            target = resolve(source.path, project)
            if not isinstance(target, StateGraph | Pregel) and not callable(target):
                raise Unloadable(
                    f"Its type is {type(target).__name__}: that is not a graph or a function that makes one."
                )
            source.target = _as_root(target) if isinstance(target, StateGraph | Pregel) else target
        except (Exception, SystemExit) as error:
            source.fail(error)
    return sources


def resolve(reference: str, project: Project) -> Any:
    place, _, name = (part.strip() for part in reference.replace("\\", "/").rpartition(":"))
    if not place or not name:
        raise Unloadable('Write it as "./file.py:name" or "package.module:name".')
    is_file = place.endswith(".py") or "/" in place
    module = _import_file(project.folder / place, project) if is_file else importlib.import_module(place)
    if not hasattr(module, name):
        graphs = ", ".join(key for key, value in vars(module).items() if isinstance(value, StateGraph | Pregel))
        raise Unloadable(f"It has nothing named {name!r}." + (graphs and f" Its graphs are: {graphs}."))
    return getattr(module, name)


def _import_file(path: Path, project: Project) -> ModuleType:
    """Under the name that an import statement would use, if there is one: checkpoints name types by their module."""
    path = Path(os.path.normpath(path))
    if not path.is_file():
        raise Unloadable(f"There is no file {path}.")
    module = path.parent if path.stem == "__init__" else path.with_suffix("")
    for root in project.import_roots:
        if module.is_relative_to(root) and module != root:
            name = ".".join(module.relative_to(root).parts)
            if _leads_to(name, path):
                return importlib.import_module(name)
    name = "hitl_graph_" + re.sub(r"\W", "_", os.path.relpath(module, project.folder))
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _leads_to(name: str, path: Path) -> bool:
    """It may not: the name may be taken by a module that is loaded already, such as `email`."""
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if error.name and name.startswith(error.name):
            return False
        raise
    return bool(spec and spec.origin and path.samefile(spec.origin))


def branch_graph(graph: Graph, route: list[Any]) -> Graph:
    for path, branch in route:
        try:
            for name in path[:-1]:
                graph = graph.nodes[name].subgraphs[0]  # type: ignore[assignment]
            step = graph.nodes[path[-1]].bound
            if not isinstance(step, Branches):
                raise LookupError
            graph = _as_root(step.graphs[branch])
        except LookupError:
            name = "/".join(filter(None, [*path, branch]))
            raise Unloadable(f"The graph has no Branches node at {name!r}. Restore it, then retry.") from None
    return graph
