"""A pipeline's graph, with a thread's way through it, as the JSON from which the browser draws it."""

import json
from collections.abc import Iterable

from reviews.audit.vocabulary import EventType
from reviews.models import Event, Pipeline, Review, Thread, ThreadStatus
from reviews.web.rendering.shapes import step_name

START, END = "__start__", "__end__"


def diagram(
    pipeline: Pipeline, visits: list[str] | None = None, marks: dict[str, str] | None = None, prefix: str = ""
) -> str:
    """`visits` are the nodes reached, in order. `marks` say what is special about some."""
    visits, marks = visits or [], marks or {}
    drawn = pipeline.edges.get(prefix, [])
    names = [name for edge in drawn for name in (edge["source"], edge["target"])]
    names += [_top(path, prefix) for path in pipeline.nodes if path.startswith(prefix)]
    nodes = {name: marks.get(name, "done" if name in visits else "") for name in names}
    taken = set()
    for index, target in enumerate(visits):
        # Of several ways into a node, a choice was taken only if its source was the last of them to run.
        ways = {edge["source"]: edge["conditional"] for edge in drawn if edge["target"] == target}
        sources = [name for name in visits[:index] if name in ways]
        taken |= {(source, target) for source in sources if not ways[source] or source == sources[-1]}
    edges = [
        edge
        | {"taken": (edge["source"], edge["target"]) in taken}
        | {end: step_name(edge[end]) for end in ("source", "target")}
        for edge in drawn
    ]
    return json.dumps({"nodes": [(step_name(name), mark) for name, mark in nodes.items()], "edges": edges})


def thread_diagram(thread: Thread, events: list[Event], waiting: Iterable[Review]) -> str:
    pipeline = Pipeline.objects.filter(name=thread.pipeline).first()
    if pipeline is None or not pipeline.nodes:
        return ""
    visits, prefix = [START], thread.node_prefix
    for event in events:
        if event.type == EventType.THREAD_CONTINUED:
            visits = [START]
        elif event.type == EventType.THREAD_ADVANCED:
            visits += [_top(step["node"], prefix) for step in (event.data or {}).get("steps", [])]
    asking = [review.node for review in waiting if review.thread_id == thread.pk]
    pending = thread.next if thread.status == ThreadStatus.PAUSED else []
    marks = {_top(node, prefix): "waiting" for node in (*pending, *asking)}
    if thread.status == ThreadStatus.FAILED and thread.error_node:
        marks[_top(thread.error_node, prefix)] = "failed"
    end = [END] if thread.status == ThreadStatus.COMPLETED else []
    return diagram(pipeline, [*visits, *marks, *end], marks, prefix)


def _top(path: str, prefix: str) -> str:
    return path.removeprefix(prefix).partition("/")[0]
