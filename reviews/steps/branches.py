import dataclasses
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel

SCOPE = "__hitl_scope"
"""The key of `configurable` that holds the console's view of the running task."""

Graph = Pregel[Any, Any, Any, Any]
Launch = tuple[str | None, Any]
"""A branch's name, or None for an item, and its input."""


class Branches(Runnable[Any, Any]):
    """A node that runs graphs side by side, and stores their final states in `into`.

    In the console each branch is a thread of its own. Under bare LangGraph they run as subgraphs, one after another.
    """

    def __init__(self, name: str, graphs: Mapping[str, Any] | Any, *, into: str, each: str | None = None) -> None:
        if isinstance(graphs, Mapping) == (each is not None):
            raise ValueError("Give Branches either a dict of named graphs, or one graph and `each`.")
        self.name = self.__name__ = name  # add_node reads the first, and add_sequence the second.
        self.into = into
        self.each = each
        given: Any = graphs if each is None else {None: graphs}
        self.graphs: dict[str | None, Graph] = {
            branch: graph.compile() if isinstance(graph, StateGraph) else graph for branch, graph in given.items()
        }

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> dict[str, Any]:
        launches = self._launches(input)
        if scope := ensure_config(config)["configurable"].get(SCOPE):
            return self._update(scope.join(launches))
        return self._update([self.graphs[branch].invoke(seed, config) for branch, seed in launches])

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> dict[str, Any]:
        if SCOPE in ensure_config(config)["configurable"]:
            return await super().ainvoke(input, config)  # type: ignore[no-any-return]
        return self._update([await self.graphs[branch].ainvoke(seed, config) for branch, seed in self._launches(input)])

    def _launches(self, state: Any) -> list[Launch]:
        if dataclasses.is_dataclass(state):
            state = vars(state)
        elif isinstance(state, BaseModel):
            state = dict(state)
        if self.each is None:
            return [(branch, state) for branch in self.graphs]
        items = state.get(self.each)
        if not isinstance(items, list | tuple):
            raise TypeError(f"{self.name} needs a list in {self.each!r}, but got {type(items).__name__}.")
        return [(None, item) for item in items]

    def _update(self, results: list[Any]) -> dict[str, Any]:
        return {self.into: results if self.each else dict(zip(self.graphs, results, strict=True))}
