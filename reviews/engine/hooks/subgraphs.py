"""Each call of a subgraph gets its own checkpoints back when its node runs again.

LangGraph numbers a task's calls in the order in which they begin, and keeps their checkpoints under those numbers. Two
that begin in the other order on a resume would take one another's answers and results. So each number is remembered:
under its tool call if there is one, and otherwise under its input.
"""

import dataclasses
import itertools
import zlib
from typing import Any

from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD
from langgraph.pregel._loop import PregelLoop

from reviews import jsondata
from reviews.engine.scope import Scope, saved_scope
from reviews.formats.question import Question

real_init = PregelLoop.__init__


def init(loop: Any, input: Any, *, config: Any, checkpointer: Any, **options: Any) -> None:
    scope = saved_scope(config)
    if scope and scope.id and checkpointer and not scope.is_one_subgraph:
        with scope.run.lock:
            number = _number(scope, input)
        scratchpad = dataclasses.replace(config["configurable"][CONFIG_KEY_SCRATCHPAD], subgraph_counter=lambda: number)
        config = patch_configurable(config, {CONFIG_KEY_SCRATCHPAD: scratchpad})
    real_init(loop, input, config=config, checkpointer=checkpointer, **options)


def _number(scope: Scope, input: Any) -> int:
    run, task = scope.run, scope.task
    shown = jsondata.jsonable(input) if scope is task else None
    caller = Question(shown).digest() if scope is task else scope.id
    scope.counts[caller] += 1
    key = jsondata.digest([task.id, caller, scope.counts[caller]])
    traits = {zlib.crc32(jsondata.canonical(leaf)) for leaf in jsondata.leaves(shown)}
    memos = (memo for memo in run.memos.values() if isinstance(memo, dict) and memo.get("task") == task.id)
    remembered = {memo["number"]: memo.get("traits", ()) for memo in memos}
    fresh = next(number for number in itertools.count() if number not in remembered and number not in task.subgraphs)

    if key in run.memos:
        number = run.memos[key]["number"]
    elif scope is task:
        # An input that differs on each run, by a timestamp say, is still the same call. It is the most alike.
        unclaimed = sorted(remembered.keys() - task.subgraphs.keys())
        number = max(unclaimed, key=lambda each: len(traits.intersection(remembered[each])), default=fresh)
    else:
        number = fresh
    if number in task.subgraphs:  # That guess was wrong: the number's own call has come after all.
        run.remember(task.slot, task.subgraphs[number], {"task": task.id, "number": fresh})
        raise run.halt(
            "Parallel calls of a subgraph began in another order than before. They are now told apart: retry.", ""
        )
    if number == fresh:
        run.remember(task.slot, key, {"task": task.id, "number": number, "traits": list(traits)})
    task.subgraphs[number] = key
    return int(number)


def install() -> None:
    PregelLoop.__init__ = init  # type: ignore[method-assign,assignment]
