"""The only code that changes how LangGraph behaves. Each hook leaves graphs that are not the console's untouched."""

import functools

from reviews.engine.hooks import questions, steps, subgraphs, tasks, tools


@functools.cache
def install() -> None:
    for module in (questions, steps, subgraphs, tasks, tools):
        module.install()
