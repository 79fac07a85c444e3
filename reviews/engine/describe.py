"""What web processes need to know of a graph that they never import."""

import contextlib
import typing
from collections.abc import Iterator
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel, Field, TypeAdapter, create_model

from reviews.engine.accepts import accepts
from reviews.engine.loading import Source
from reviews.engine.project import Project
from reviews.jsondata import jsonable, storable
from reviews.models import Pipeline
from reviews.steps.branches import Branches, Graph


async def describe_all(project: Project, sources: dict[str, Source]) -> list[Pipeline]:
    return [await _describe(name, source, project.graphs[name].description or "") for name, source in sources.items()]


async def _describe(name: str, source: Source, description: str) -> Pipeline:
    pipeline = Pipeline(name=name, source=source.path, description=description)
    try:
        async with source.build({"configurable": {}}) as graph:
            graphs = dict(_graphs(graph))
            pipeline.nodes = sorted(at + name for at, each in graphs.items() for name in each.nodes if name[:2] != "__")
            runnables = [node.bound for each in graphs.values() for node in each.nodes.values()]
            pipeline.tools = sorted({name for each in runnables for name in getattr(each, "tools_by_name", ())})
            pipeline.accepts = accepts(graph)
            # A graph that cannot be drawn, or given a form, can still run.
            with contextlib.suppress(Exception):
                pipeline.edges = {prefix: _edges(each) for prefix, each in graphs.items()}
            with contextlib.suppress(Exception):
                pipeline.input_schema = jsonable(_input_schema(graph))
    except (Exception, SystemExit) as error:
        # A factory may need the `configurable` that only a real thread brings.
        if not source.error and not source.takes_config:
            source.fail(error)
    pipeline.error, pipeline.traceback = storable(source.error), storable(source.traceback)
    return pipeline


def _graphs(graph: Graph, prefix: str = "") -> Iterator[tuple[str, Graph]]:
    """The graph, its subgraphs and its branches, each with the start of its nodes' paths."""
    yield prefix, graph
    for name, node in graph.nodes.items():
        inner: Any = (
            node.bound.graphs if isinstance(node.bound, Branches) else dict.fromkeys([None], *node.subgraphs[:1])
        )
        for branch, subgraph in inner.items():
            if isinstance(subgraph, Pregel):
                yield from _graphs(subgraph, f"{prefix}{name}/{branch}/" if branch else f"{prefix}{name}/")


def _edges(graph: Graph) -> list[dict[str, Any]]:
    return [
        {"source": edge.source, "target": edge.target, "conditional": edge.conditional, "label": jsonable(edge.data)}
        for edge in graph.get_graph().edges
    ]


def _input_schema(graph: Graph) -> dict[str, Any]:
    if not isinstance(graph, CompiledStateGraph):
        return graph.get_input_jsonschema()
    schema = graph.builder.input_schema
    if not issubclass(schema, dict):
        return schema.model_json_schema() if issubclass(schema, BaseModel) else TypeAdapter(schema).json_schema()
    # Field by field, because Pydantic cannot read a typing.TypedDict on Python 3.11. The graph requires none of them.
    fields: dict[str, Any] = {}
    for name, hint in typing.get_type_hints(schema).items():
        if name in graph.builder.channels and not name.startswith("_"):
            field = Field(None, alias=name)  # As an attribute, a key such as `schema` would clash with Pydantic's own.
            fields[f"field_{name}"] = (Any, field)
            with contextlib.suppress(Exception):
                TypeAdapter(hint).json_schema()
                fields[f"field_{name}"] = (hint, field)
    described: dict[str, Any] = create_model("Input", **fields).model_json_schema()
    for field in described["properties"].values():
        del field["default"]
    return described
