"""`interrupt()`: an answer goes only to the question that its reviewer saw.

LangGraph hands out resume values by position, whatever the node asks when it runs again, and keeps them in the
checkpoint for good. So it is never given one. The wrapper returns the decided value itself, or lets the real
function pause.
"""

import copy
import functools
import sys
from typing import Any

import langgraph.types
from langgraph.config import get_config
from pydantic import TypeAdapter, ValidationError

from reviews.formats import recognise
from reviews.jsondata import dotted, jsonable
from reviews.steps.branches import SCOPE

real_interrupt = langgraph.types.interrupt


@functools.wraps(real_interrupt)
def interrupt(value: Any, *, response_schema: Any = None) -> Any:
    config = get_config()
    scope = config["configurable"].get(SCOPE)
    if scope is None:
        return real_interrupt(value, response_schema=response_schema)
    adapter = None if response_schema is None or isinstance(response_schema, dict) else TypeAdapter(response_schema)
    payload, declared = jsonable(value), jsonable(adapter.json_schema() if adapter else response_schema) or None
    pause = recognise(payload)(payload, declared, scope.node_path(config))
    with scope.run.lock:
        if review := scope.answer_to(pause):
            answer = copy.deepcopy(review.reply["value"])
            try:
                answer = adapter.validate_python(answer) if adapter else answer
            except ValidationError as error:
                faults = (f"{dotted(each['loc'])}: {each['msg']}".removeprefix(": ") for each in error.errors())
                scope.ask(pause, note=f"The graph refused the answer. {'; '.join(faults)}")
            else:
                scope.take(review, pause)
                return answer
    return real_interrupt(payload, response_schema=declared)


def install() -> None:
    for module in list(sys.modules.values()):
        if module is not sys.modules[__name__]:
            for name, value in list(getattr(module, "__dict__", {}).items()):
                if value is real_interrupt:
                    setattr(module, name, interrupt)
