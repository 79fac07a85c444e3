"""The engine as most servers have it: send `Command(resume=answer)` until a run gets to record that it did.

The harness runs against this to show that it can fail.
"""

import contextlib

from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.pregel import Pregel
from langgraph.types import Command

from reviews.engine import worker
from reviews.engine.hooks import questions, tasks
from reviews.engine.run import Run
from reviews.engine.scope import Scope
from reviews.formats.question import Question
from reviews.steps.branches import SCOPE

real_astream = Pregel.astream


def astream(graph, input, config=None, **options):
    scope = config["configurable"][SCOPE]
    if input is None and not scope.id:
        for review in scope.run.under(None):
            if review.status == "decided":
                input = Command(resume=review.reply["value"])
                scope.run.take(review)
    return real_astream(graph, input, config, **options)


def interrupt(value):
    scope = get_config()["configurable"][SCOPE]
    try:
        answer = questions.real_interrupt(value)
    except GraphInterrupt:
        scope.ask(Question(value, None, scope.node_path(get_config())))
        raise
    scope.taken.append(scope.run.at(scope.slot, len(scope.taken)))
    return answer


@contextlib.contextmanager
def keeping_answers(task, guarded=tasks._guarded):
    """LangGraph stores the answers so far among a paused task's writes, which the engine drops."""
    writes = []
    try:
        with guarded(task) as scope:
            try:
                yield scope
            finally:
                writes += task.writes
    except GraphInterrupt:
        task.writes.extend(writes)
        raise


async def nothing():
    pass


def install():
    Pregel.astream, questions.interrupt, worker.selfcheck = astream, interrupt, nothing
    tasks._guarded = keeping_answers
    Run.resume_at = lambda *args: None
    Scope.check_finished = Scope._taken_on_the_way = lambda scope: []
