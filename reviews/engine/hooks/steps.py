"""Before each step of a graph or subgraph: is the code still there, and does a breakpoint stand in the way?

LangGraph passes a breakpoint on any resume: a retry, a sibling's answer, a recovery. So its own are switched off, and
each is a review of its checkpoint that only an approval lets the loop pass.
"""

import asyncio
import contextlib
import copy
from collections import Counter, deque
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import ERROR, INPUT, PUSH, ROOT, TASKS
from langgraph.channels import LastValue, UntrackedValue
from langgraph.constants import START
from langgraph.errors import GraphInterrupt
from langgraph.pregel._algo import PregelTaskWrites, apply_writes
from langgraph.pregel._io import read_channels
from langgraph.pregel._loop import AsyncPregelLoop, PregelLoop
from langgraph.pregel._messages import ensure_message_ids

from reviews.engine.hooks.tasks import is_hidden
from reviews.engine.scope import ANSWERED, UNSAVED, Scope, saved_scope
from reviews.formats import FORMATS
from reviews.formats.breakpoint import After, Before
from reviews.jsondata import jsonable
from reviews.models import Review, ReviewStatus
from reviews.steps.branches import SCOPE

PAUSES_AFTER = "hitl_pauses_after"
"""In a checkpoint's metadata, so that the pause is stored in the same write as the step that calls for it."""

real_tick, real_put_checkpoint = PregelLoop.tick, PregelLoop._put_checkpoint


@dataclass
class Watch:
    """The console's part in one loop."""

    loop: Any
    outer: Scope
    compiled: dict[str, Any]
    recent: deque[str] = field(default_factory=lambda: deque(maxlen=100))

    def tick(self) -> bool:
        loop, run = self.loop, self.outer.run
        if run.halted or run.is_over:
            raise run.halt("The run has ended.", "")
        step = self.outer.child(loop.checkpoint["id"], _state_keys(loop))
        loop.config = patch_configurable(loop.config, {SCOPE: step})
        goes_on = real_tick(loop)
        if loop.status == "out_of_steps":
            looping = [name for name, visits in Counter(self.recent).items() if visits > 1] or list(self.recent)
            limit = f"{loop.config['recursion_limit']:,} steps without a pause"
            raise run.halt(f"The graph took {limit}, looping through {', '.join(looping)}.", "".join(looping[:1]))
        if loop.status == "draining":
            return False
        if not self.recent:
            self._check_resumable(step)
        self.recent.extend(self._path(name) for name in self._due())
        return self._pass_breakpoint(step, goes_on)

    def before_checkpoint(self, metadata: dict[str, Any]) -> None:
        run = self.outer.run
        run.refuse_unread(each for each in run.under(self.loop.checkpoint["id"]) if each.status == ReviewStatus.DECIDED)
        if nodes := self._breakpoints("after"):
            metadata[PAUSES_AFTER] = nodes

    def _check_resumable(self, step: Scope) -> None:
        """To LangGraph, a thread that stands at a node which no longer exists looks finished."""
        loop, values = self.loop, self.loop.checkpoint["channel_values"]
        wanted = [key.removeprefix("branch:to:") for key in values if key.startswith("branch:to:")]
        wanted += [send.node for send in values.get(TASKS, ())]
        missing = [self._path(name) for name in wanted if name not in loop.nodes]
        # A join's channel is named for all its nodes, so renaming even a finished one loses who has arrived.
        missing += [key for key in values if key.startswith("join:") and values[key] and key not in loop.specs]
        for review in step.run.under(step.id):
            task = review.slot.removeprefix(step.slot)[1:].partition("/")[0]
            if review.status in (ReviewStatus.OPEN, ReviewStatus.DECIDED) and task and task not in loop.tasks:
                missing.append(review.node)
        for node in missing:
            raise step.run.halt(
                f"The thread stands at {node!r}, which the graph no longer has. Restore it, then retry.", node
            )
        for task in loop.tasks.values():
            if task.writes and task.writes[0][0] != ERROR:
                step.run.release(task.id)

    def _pass_breakpoint(self, step: Scope, goes_on: bool) -> bool:
        review = step.run.at(step.slot, 0)
        if review and review.is_open:
            raise GraphInterrupt()
        if review and review.status in ANSWERED:
            return self._go_on(step, review, goes_on)
        before, after = self._breakpoints("before"), self.loop.checkpoint_metadata.get(PAUSES_AFTER)
        if before or after:
            # Both at once make one pause, named for the node that has yet to run.
            pause = (Before if before else After)(
                state_of(self.loop), _circumstances(self.loop), ", ".join(before or after)
            )
            step.run.open(pause, step.slot, 0)
            raise GraphInterrupt()
        return goes_on

    def _go_on(self, step: Scope, review: Review, goes_on: bool) -> bool:
        loop, run, reply = self.loop, step.run, review.reply["value"]
        if "resume_data" in reply and review.status == ReviewStatus.DECIDED:
            loop.config = patch_configurable(loop.config, {"resume_data": reply["resume_data"]})
        if reply.get("update"):
            state, circumstances = state_of(loop), _circumstances(loop)
            try:
                self._edit(reply["update"], review)
                goes_on = real_tick(loop)
            except Exception as error:
                pause = FORMATS[review.format](state, circumstances, review.node)
                run.open(pause, step.slot, 0, note=f"The graph refused the edit. {type(error).__name__}: {error}")
                if loop is run.root_loop:
                    run.state_before_edit = state
                raise GraphInterrupt() from None
        elif "resume_data" in reply:
            goes_on = real_tick(loop)
        run.take(review)
        if reply.get("update") and loop.status == "done":
            real_put_checkpoint(loop, {"source": "update"})
        return goes_on

    def _edit(self, update: dict[str, Any], review: Review) -> None:
        """In memory only. The next checkpoint is the first to hold the edit, so no crash can apply it twice."""
        loop = self.loop
        if isinstance(root := loop.specs.get(ROOT), LastValue):  # The state is one plain dict.
            update = {ROOT: loop.channels[ROOT].get() | update}
        elif root and ROOT not in update:
            update = {ROOT: update}
        if unknown := update.keys() - _state_keys(loop):
            raise KeyError(f"the state has no key {min(unknown)!r}")
        views = {node.mapper: node.channels for node in loop.nodes.values() if node.mapper}
        valid = {}
        for build, keys in views.items():
            with contextlib.suppress(Exception):
                build(read_channels(loop.channels, keys))
                valid[build] = keys
        writes = list(copy.deepcopy(update).items())
        ensure_message_ids(loop.specs, writes, input_run_id=review.pk)
        edit = PregelTaskWrites((), INPUT, writes, [])
        changed = apply_writes(
            loop.checkpoint, loop.channels, [edit], loop.checkpointer_get_next_version, loop.trigger_to_nodes
        )
        for build, keys in valid.items():  # A typed state that held before the edit must hold after it.
            build(read_channels(loop.channels, keys))
        if loop.updated_channels is not None:
            loop.updated_channels |= changed
        loop._delta_channels_forced_snapshot |= changed.intersection(loop._delta_channel_names)

    def _breakpoints(self, side: str) -> list[str]:
        compiled, given = self.compiled[side], (self.outer.run.thread.breakpoints or {}).get(side, ())
        if not compiled and not given:
            return []
        is_everywhere = compiled == "*" or "*" in given
        return [
            self._path(name) for name in self._due() if is_everywhere or name in compiled or self._path(name) in given
        ]

    def _due(self) -> list[str]:
        return list(dict.fromkeys(task.name for task in self.loop.tasks.values() if not is_hidden(task)))

    def _path(self, name: str) -> str:
        return self.outer.node_path(self.loop.config, name)


def tick(loop: Any) -> bool:
    if "hitl" not in vars(loop):
        loop.hitl = _watch(loop)
    return loop.hitl.tick() if loop.hitl else real_tick(loop)


def put_checkpoint(loop: Any, metadata: Any) -> None:
    if metadata.get("source") == "loop" and metadata is not loop.checkpoint_metadata and vars(loop).get("hitl"):
        loop.hitl.before_checkpoint(metadata)
    real_put_checkpoint(loop, metadata)


def _watch(loop: Any) -> Watch | None:
    if loop.checkpointer is None and SCOPE in loop.config["configurable"]:
        loop.config = patch_configurable(loop.config, {UNSAVED: True})
        # Under durability="sync" LangGraph waits on this after each step, even where it never sets it.
        loop._put_checkpoint_fut = asyncio.Future() if isinstance(loop, AsyncPregelLoop) else futures.Future()
        loop._put_checkpoint_fut.set_result(None)
    scope = saved_scope(loop.config)
    if scope is None:
        return None
    if not loop.is_nested:
        scope.run.root_loop = loop
    watch = Watch(loop, scope, {"before": loop.interrupt_before, "after": loop.interrupt_after})
    loop.interrupt_before = loop.interrupt_after = ()
    return watch


def _state_keys(loop: Any) -> frozenset[str]:
    """An untracked channel is one that its author chose not to store, so it is not shown either."""
    keys = [loop.stream_keys] if isinstance(loop.stream_keys, str) else loop.stream_keys
    return frozenset(key for key in keys if not isinstance(loop.specs[key], UntrackedValue))


def _circumstances(loop: Any) -> dict[str, Any]:
    """See `Breakpoint`."""
    own_input = (
        task for task in loop.tasks.values() if task.path[0] == PUSH or loop.nodes[task.name].channels == START
    )
    return {
        "reducers": sorted(key for key in _state_keys(loop) if not isinstance(loop.specs[key], LastValue)),
        "inputs": [{"node": task.name, "input": jsonable(task.input)} for task in own_input],
    }


def state_of(loop: Any) -> Any:
    if isinstance(loop.stream_keys, str):
        return jsonable(read_channels(loop.channels, [loop.stream_keys]).get(loop.stream_keys))
    shown = _state_keys(loop)
    return jsonable(read_channels(loop.channels, [key for key in loop.stream_keys if key in shown]))


def install() -> None:
    PregelLoop.tick = tick  # type: ignore[method-assign,assignment]
    PregelLoop._put_checkpoint = put_checkpoint  # type: ignore[method-assign,assignment]
