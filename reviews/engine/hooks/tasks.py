"""Around each task: it runs only if it has something to do, and its output is kept only if it ended well."""

import contextlib
from collections.abc import Iterator
from typing import Any

import orjson
from django.utils import timezone
from langgraph.constants import TAG_HIDDEN
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel import Pregel, _retry, _runner
from langgraph.types import PregelExecutableTask

from reviews.engine.scope import Scope, saved_scope
from reviews.jsondata import jsonable
from reviews.steps.branches import SCOPE

LARGEST_UPDATE_SHOWN = 20_000
RESULTS = ("__return__", "__end__")

real_reset = _retry._reset_interrupt_counter


def run_task(task: PregelExecutableTask, *args: Any, **kwargs: Any) -> Any:
    with _guarded(task):
        return _retry.run_with_retry(task, *args, **kwargs)


async def arun_task(task: PregelExecutableTask, *args: Any, **kwargs: Any) -> Any:
    with _guarded(task):
        return await _retry.arun_with_retry(task, *args, **kwargs)


def reset_for_retry(config: Any) -> Any:
    if scope := saved_scope(config):
        scope.start_again()
    return real_reset(config)


@contextlib.contextmanager
def _guarded(task: PregelExecutableTask) -> Iterator[None]:
    outer = saved_scope(task.config)
    if outer is None:
        yield
        return
    is_call = task.path[-1] is True  # A @task belongs to its caller. An error handler stands beside its node.
    scope = task.config["configurable"][SCOPE] = (outer if is_call else outer.checkpoint).child(task.id)
    scope.is_one_subgraph = isinstance(getattr(task.proc, "steps", [None])[0], Pregel)
    node = scope.node_path(task.config)
    try:
        if scope.is_waiting:
            raise GraphInterrupt()
        try:
            yield
        except SystemExit as error:
            raise RuntimeError(f"The node called sys.exit({error.code!r}).") from error
        except GraphBubbleUp:
            raise
        except Exception as error:
            # An error handler would carry the graph on without the answer. This way a retry can still give it.
            if scope.unread():
                raise scope.run.halt(f"{type(error).__name__}: {error}", getattr(error, "hitl_node", node)) from error
            raise
        scope.check_finished()
    except BaseException as error:
        # A node's output is written before its router runs. Kept after the router failed, it would end the graph.
        task.writes.clear()
        vars(error).setdefault("hitl_node", node)
        for key, result in scope.finished_calls.items():
            scope.run.remember(scope.slot, key, result)
        raise
    if not is_hidden(task):
        _record_step(scope, node, task)


def is_hidden(task: PregelExecutableTask) -> bool:
    return task.name == "__start__" and TAG_HIDDEN in task.config.get("tags", ())


def _record_step(scope: Scope, node: str, task: PregelExecutableTask) -> None:
    update = {}
    for key, value in task.writes:
        if key in RESULTS or key in (scope.checkpoint.state_keys or ()):
            shown = jsonable(value)
            size = len(orjson.dumps(shown))
            update["result" if key in RESULTS else key] = shown if size < LARGEST_UPDATE_SHOWN else f"({size:,} bytes)"
    with scope.run.lock:
        scope.run.news.steps.append({"node": node, "at": timezone.now(), "update": update})


def install() -> None:
    vars(_runner).update(run_with_retry=run_task, arun_with_retry=arun_task)
    _retry._reset_interrupt_counter = reset_for_retry
