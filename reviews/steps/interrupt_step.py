import asyncio
import inspect
from collections.abc import Callable
from typing import Any

import langgraph.types
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime, get_runtime


class InterruptStep(Runnable[Any, Any]):
    """A node that pauses with `message`, and stores the answer in the state.

    `resume_value_map` is the key that receives the answer, a list of keys to take from a dict answer, or None.
    `error_handler(error)` or `error_handler(error, state)`, sync or async, returns the update to make instead.
    """

    def __init__(
        self,
        name: str,
        message: str | dict[str, Any] = "Pipeline interrupted.",
        resume_value_map: str | list[str] | None = None,
        *,
        error_handler: Callable[..., Any] | None = None,
        **options: Any,
    ) -> None:
        if "cache" in options and options.pop("cache") is not None:
            raise ValueError("An InterruptStep takes no cache: a pause cannot be cached.")
        if options:
            raise TypeError(f"InterruptStep has no option {min(options)!r}.")
        self.name = self.__name__ = name  # add_node reads the first, and add_sequence the second.
        self.message = message
        self.resume_value_map = resume_value_map
        self.error_handler = error_handler

    async def execute(self, state: Any, runtime: Runtime[Any] | None, config: RunnableConfig | None = None) -> Any:
        try:
            return self._ask()
        except Exception as error:
            update = self._handle(error, state)
            return await update if inspect.isawaitable(update) else update

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self.execute(input, get_runtime(), config)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        # On a thread of its own, since the caller's may have a running event loop, as in a notebook.
        with ContextThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, self.ainvoke(input, config)).result()

    def _ask(self) -> dict[str, Any]:
        keys = self.resume_value_map
        if keys is None or isinstance(keys, str):
            answer = langgraph.types.interrupt(self.message)
            return {} if keys is None else {keys: answer}
        schema = {"type": "object", "properties": {key: {} for key in keys}, "required": list(keys)}
        answer = langgraph.types.interrupt(self.message, response_schema=schema)
        if not isinstance(answer, dict):
            raise TypeError(f"{self.name} needs a dict with {', '.join(keys)}, but got {type(answer).__name__}.")
        return {key: answer[key] for key in keys if key in answer}

    def _handle(self, error: Exception, state: Any) -> Any:
        if self.error_handler is None or isinstance(error, GraphBubbleUp):
            raise error
        wants_state = len(inspect.signature(self.error_handler).parameters) > 1
        return self.error_handler(error, state) if wants_state else self.error_handler(error)
