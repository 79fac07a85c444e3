"""Running one thread until it rests."""

import asyncio
import contextlib
import logging
import traceback
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphDrained
from langgraph.pregel.main import _coerce_context
from langgraph.runtime import RunControl, Runtime
from langgraph.store.base import BaseStore

from reviews.actions import runs
from reviews.actions.pipelines import REMOVED
from reviews.database import OUTAGES, in_database
from reviews.engine.hooks.steps import state_of
from reviews.engine.loading import Source, Unloadable, branch_graph
from reviews.engine.run import Halt, Run
from reviews.engine.saver import Saver
from reviews.engine.scope import Scope
from reviews.engine.serde import Serializer
from reviews.engine.session import Session
from reviews.jsondata import storable
from reviews.models import ThreadStatus
from reviews.steps.branches import SCOPE

log = logging.getLogger(__name__)

REPORT_SECONDS = 1.0
"""How often a long run reports its steps."""
HURRY_SECONDS = 0.1
"""How long a new question waits for its run to end, which saves a transaction, before it is reported alone."""


@dataclass
class Engine:
    sources: dict[str, Source]
    session: Session
    store: BaseStore
    serde: Serializer
    control: RunControl
    """The worker's, which drains every run."""

    async def advance(self, thread_id: UUID, job: int) -> None:
        async with self.session.lock(thread_id):
            begun = await in_database(runs.begin, thread_id, job)
            if begun is None:
                return
            loop, hurried = asyncio.get_running_loop(), asyncio.Event()
            run = Run(*begun, self.serde, hurry=lambda: loop.call_soon_threadsafe(hurried.set))
            run.control.worker = self.control
            saver = Saver(self.session, run)
            calling = asyncio.create_task(self._call(run, saver))
            calling.add_done_callback(lambda _: hurried.set())
            outcome = None
            try:
                if await self._report_progress(run, saver, calling, hurried):
                    outcome = calling.result()
            finally:
                if outcome is None:
                    await self._abandon(run, saver, calling)
                run.is_over = True
        # The job is the fence from here on, so the lock is free by the time that anyone can answer.
        if outcome:
            await self._report(run, outcome)

    async def _report_progress(
        self, run: Run, saver: Saver, calling: asyncio.Task[Any], hurried: asyncio.Event
    ) -> bool:
        """Until the call ends. False if the thread stopped being this job's first."""
        is_first = True
        while not calling.done():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(REPORT_SECONDS):
                    await hurried.wait()
            hurried.clear()
            if not calling.done():
                await asyncio.wait([calling], timeout=HURRY_SECONDS)
            if not calling.done() and (is_first or run.news != runs.Report()):
                is_first = False
                if not await self._report(run, None, saver):
                    return False
        return True

    async def _abandon(self, run: Run, saver: Saver, calling: asyncio.Task[Any]) -> None:
        """The thread was stopped, or the worker must go. What the graph did until now still goes on the record."""
        calling.cancel()
        await asyncio.gather(calling, return_exceptions=True)
        if not run.is_over:
            with contextlib.suppress(*OUTAGES):
                await self._report(run, None, saver)

    async def _report(self, run: Run, outcome: dict[str, Any] | None, saver: Saver | None = None) -> bool:
        news = run.take_news()
        news.input, news.outcome = run.thread.input, outcome

        async def deliver() -> bool:
            if saver:
                await saver.flush()  # A review must never name a checkpoint that a crash could still undo.
            return await in_database(runs.report, run.thread.pk, run.thread.job, news)

        try:
            return await asyncio.shield(deliver())  # The news is taken, so a cancel must not lose it.
        except Exception:
            run.is_over = True  # Later news would build on what was lost. The next run works it out again.
            raise

    async def _call(self, run: Run, saver: Saver) -> dict[str, Any]:
        try:
            await self._invoke(run, saver)
            outcome = self._outcome(run)
        except GraphDrained:
            outcome = {"status": ThreadStatus.QUEUED}
        except (Exception, SystemExit) as error:
            # If the database has gone, that may be the cause. This then raises, and the thread is recovered.
            await self.session.query("SELECT")
            outcome = _failure(run.halted or error)
            ids = {"thread": run.thread.pk}
            log.warning(
                "A thread failed at %r with %s", outcome["error_node"], type(error).__name__, extra={"ids": ids}
            )
        if run.unsaved or outcome["status"] == ThreadStatus.FAILED:
            await saver.flush()
        return outcome | _position(run)

    async def _invoke(self, run: Run, saver: Saver) -> None:
        thread, private = run.thread, run.thread.private or {}
        if thread.pipeline not in self.sources:
            raise Unloadable(f"The pipeline {thread.pipeline!r} is gone. {REMOVED} Restore it, then retry.")
        configurable = {**private.get("configurable", {}), "thread_id": str(thread.pk)}
        if thread.resume_data:
            configurable["resume_data"] = thread.resume_data["value"]
        source = self.sources[thread.pipeline]
        async with source.build({"configurable": dict(configurable)}, self.store, private.get("context")) as pipeline:
            graph = branch_graph(pipeline, thread.route)
            input = None
            if not await saver.open(is_new=runs.is_new(thread)):
                input = self.serde.unpack(thread.seed) if thread.seed else thread.input
            supplied = {
                SCOPE: Scope(run),
                "__pregel_checkpointer": saver,
                "__pregel_runtime": Runtime(store=self.store),
            }
            limit = min(settings.STEP_LIMIT, (graph.config or {}).get("recursion_limit", settings.STEP_LIMIT))
            config: RunnableConfig = {"configurable": configurable | supplied, "recursion_limit": limit}
            context = _coerce_context(graph.context_schema or pipeline.context_schema, private.get("context"))
            # After a pause or a crash alike, the input is None: the hooks hand each answer to its question.
            async for _ in graph.astream(
                input,
                config,
                context=context,
                stream_mode=[],
                output_keys=graph.output_channels,
                durability="sync",
                control=run.control,
            ):
                pass

    def _outcome(self, run: Run) -> dict[str, Any]:
        if run.halted:
            raise run.halted
        is_asking = any(each.is_open for each in run.under(None))
        if run.root_loop.status == "done" and not is_asking:
            run.release(None)
            result = self.serde.pack(run.root_loop.output) if run.thread.parent_id else None
            return {"status": ThreadStatus.COMPLETED, "result": result}
        # A pause hides that a sibling was drained.
        if run.control.drain_requested:
            return {"status": ThreadStatus.QUEUED}
        if run.waits_for_branches or is_asking:
            return {"status": ThreadStatus.PAUSED}
        raise Halt(
            "The graph paused with no question that can be answered. Use interrupt() in place of NodeInterrupt, "
            "and put no breakpoint in a subgraph that has checkpointer=False."
        )


def _failure(error: BaseException) -> dict[str, Any]:
    is_ours = isinstance(error, Halt | Unloadable)
    cause = error.__cause__ if is_ours else error
    return {
        "status": ThreadStatus.FAILED,
        "error": storable(str(error) if is_ours else f"{type(error).__name__}: {error}")[:5000],
        "error_node": getattr(error, "hitl_node", ""),
        "traceback": storable("".join(traceback.format_exception(cause)))[-50_000:] if cause else "",
    }


def _position(run: Run) -> dict[str, Any]:
    loop = run.root_loop
    if loop is None:
        return {}
    tasks = getattr(loop, "tasks", {}).values()
    due = [task.name for task in tasks if not task.writes or task.writes[0][0] == "__error__"]
    position = {"next": list(dict.fromkeys(due)), "step": loop.checkpoint_metadata["step"]}
    # A state that cannot be shown has already failed the thread, which keeps the last one that could.
    with contextlib.suppress(Exception):
        position["state"] = state_of(loop) if run.state_before_edit is None else run.state_before_edit
    return position
