"""Around each call of a ToolNode, which runs all of them in one task.

Each call gets a scope of its own, so parallel calls ask side by side and cannot take one another's answers. A finished
call's result is remembered, or answering its sibling would run it a second time.

ToolNode leaves when its first call pauses or fails: calls that have not begun are dropped, and those that have act with
nobody to keep their result. So a call returns its exception, which is raised once all have ended.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langgraph._internal._config import patch_configurable
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt import ToolNode

from reviews import jsondata
from reviews.engine.scope import ANSWERED, Scope, saved_scope
from reviews.formats.middleware import SingleCall
from reviews.steps.branches import SCOPE

real_run, real_arun, real_combine = ToolNode._run_one, ToolNode._arun_one, ToolNode._combine_tool_outputs
real_execute, real_aexecute = ToolNode._execute_tool_sync, ToolNode._execute_tool_async


def run_call(node: ToolNode, call: Any, input_type: Any, runtime: Any) -> Any:
    try:
        with _own_scope(call, runtime) as result:
            result[:] = result or [real_run(node, call, input_type, runtime)]
    except Exception as error:
        return error
    return result[0]


async def arun_call(node: ToolNode, call: Any, input_type: Any, runtime: Any) -> Any:
    try:
        with _own_scope(call, runtime) as result:
            result[:] = result or [await real_arun(node, call, input_type, runtime)]
    except Exception as error:
        return error
    return result[0]


def combine(node: ToolNode, outputs: list[Any], input_type: Any) -> Any:
    if raised := [each for each in outputs if isinstance(each, Exception)]:
        # An error comes before a pause, which would have it run again unasked, and a pause before a jump to the parent.
        raise min(raised, key=lambda each: (isinstance(each, GraphBubbleUp), not isinstance(each, GraphInterrupt)))
    return real_combine(node, outputs, input_type)


@contextlib.contextmanager
def _own_scope(call: Any, runtime: Any) -> Iterator[list[Any]]:
    """Yields a list that holds the call's remembered result, or else is to receive its new one."""
    task_scope = saved_scope(runtime.config)
    if task_scope is None:
        yield []
        return
    run = task_scope.run
    with run.lock:
        task_scope.counts[call["id"]] += 1  # Some models give several calls one id.
        place = [task_scope.id, call["id"], task_scope.counts[call["id"]]]
    scope = task_scope.child(jsondata.digest(place)[:32])
    scope.is_tool_call = True
    request = jsondata.digest(jsondata.jsonable([call["name"], call["args"]]))
    remembered = task_scope.finished_calls.get(scope.id) or run.memos.get(scope.id)
    if remembered and remembered[0] == request:
        yield [remembered[1]]
        return
    if scope.is_waiting:
        raise GraphInterrupt()
    result: list[Any] = []
    runtime.config = patch_configurable(runtime.config, {SCOPE: scope})
    outer = var_child_runnable_config.set(runtime.config)  # Middleware asks outside the tool, and reads this.
    try:
        yield result
    finally:
        var_child_runnable_config.reset(outer)
    scope.check_finished()
    task_scope.finished_calls[scope.id] = [request, result[0]]


def execute(node: ToolNode, request: Any, input_type: Any, config: Any) -> Any:
    _refuse_ungated(saved_scope(config))
    return real_execute(node, request, input_type, config)


async def aexecute(node: ToolNode, request: Any, input_type: Any, config: Any) -> Any:
    _refuse_ungated(saved_scope(config))
    return await real_aexecute(node, request, input_type, config)


def _refuse_ungated(scope: Scope | None) -> None:
    """Per-call middleware decides afresh whether to ask. If it does not, a rejected call is about to run."""
    if scope:
        gates = (
            each for each in scope.run.under(scope.id) if each.slot == scope.slot and each.format == SingleCall.name
        )
        scope.run.refuse_unread(each for each in gates if each.status in ANSWERED and each not in scope.taken)


def install() -> None:
    hooks = {
        "_run_one": run_call,
        "_arun_one": arun_call,
        "_combine_tool_outputs": combine,
        "_execute_tool_sync": execute,
        "_execute_tool_async": aexecute,
    }
    for name, hook in hooks.items():
        setattr(ToolNode, name, hook)
