"""The worker process: it loads the project once, then takes jobs for as long as it has a database."""

import asyncio
import atexit
import contextlib
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import UUID

import procrastinate
import psycopg
import uvloop
from langgraph.runtime import RunControl
from procrastinate.exceptions import ConnectorException
from procrastinate.worker import Worker as JobRunner
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from reviews.actions.change import ADVANCE
from reviews.actions.pipelines import publish
from reviews.database import OUTAGES, connection_params, drop_dead_connections, in_database, until_uncrowded
from reviews.engine import hooks, loading
from reviews.engine.advance import Engine
from reviews.engine.chores import CHORES, vitals
from reviews.engine.describe import describe_all
from reviews.engine.job_pool import JobPool
from reviews.engine.project import Project
from reviews.engine.selfcheck import selfcheck
from reviews.engine.serde import Serializer
from reviews.engine.session import Session
from reviews.engine.store import Store, index_config

log = logging.getLogger(__name__)

CONCURRENCY = 600
DRAIN_SECONDS = 20
SUSPECT_AFTER = 3
"""A thread that has seen this many workers die runs apart from others like it, so that only the culprit fails."""

REGISTER = """INSERT INTO procrastinate_workers DEFAULT VALUES
              RETURNING id, set_config('application_name', 'hitl-worker-' || id, false)"""


def main(project: Project) -> None:
    for warning in project.warnings:
        log.warning("%s", warning)
    loading.enter(project)
    hooks.install()
    # Before there is an event loop, since a module may call asyncio.run() as it is imported.
    worker = Worker(project)
    loop = uvloop.new_event_loop()
    working = loop.create_task(worker.run())
    while not working.done():
        # asyncio lets a node's sys.exit() out of the event loop. Its task still gets it, and fails just its thread.
        with contextlib.suppress(SystemExit):
            loop.run_until_complete(working)
    # An orderly exit would wait for every sync node that has outlived the drain.
    sys.stdout.flush()
    atexit._run_exitfuncs()
    os._exit(0)


class Worker:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.sources = loading.load(project)
        self.index = index_config(project)
        self.control = RunControl()
        self.suspects = asyncio.Lock()
        self.jobs: JobRunner | None = None

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(CONCURRENCY + 50, thread_name_prefix="node"))
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self.drain)
        await selfcheck()
        pipelines = await describe_all(self.project, self.sources)
        for pipeline in pipelines:
            if pipeline.error:
                log.error("Pipeline %s: %s", pipeline.name, pipeline.error)
        gc.freeze()  # What is loaded by now stays, so the collector need not walk it again and again.
        params = await in_database(connection_params)
        async with AsyncConnectionPool(
            kwargs=params | {"autocommit": True},
            min_size=0,
            max_size=4,
            check=AsyncConnectionPool.check_connection,
            reconnect_timeout=1,
            open=False,
        ) as pool:
            store = Store(pool, index=self.index)  # type: ignore[arg-type]
            while not self.control.drain_requested:
                try:
                    await in_database(drop_dead_connections)
                    await in_database(publish, pipelines)
                    await self._shift(params, store)
                except (*OUTAGES, ConnectorException) as error:
                    log.warning("The worker waits for the database: %s", str(error).partition("\n")[0])
                await asyncio.sleep(0 if self.control.drain_requested else 0.5)

    def drain(self) -> None:
        """Have every run stop at its next step, and go back on the queue."""
        self.control.request_drain()
        if self.jobs:
            self.jobs.stop()

    async def _shift(self, params: dict[str, Any], store: Store) -> None:
        """Work under one session and one worker id, until the session is lost or it is time to stop."""
        async with (
            await psycopg.AsyncConnection.connect(**params, autocommit=True, row_factory=dict_row) as connection,
            JobPool(params) as pool,
            procrastinate.App(connector=procrastinate.PsycopgConnector()).open_async(pool) as app,
        ):
            session = Session(connection)
            engine = Engine(self.sources, session, store, Serializer(), self.control)
            worker_id = (await session.query(REGISTER))[0]["id"]

            async def registered() -> Any:
                return worker_id

            async def fetch_job(*args: Any, real: Any = app.job_manager.fetch_job, **kwargs: Any) -> Any:
                # A job that is left in its queue keeps its priority, and is free for another worker.
                await until_uncrowded()
                return await real(*args, **kwargs)

            @app.task(name=ADVANCE, pass_context=True)
            async def advance(context: Any, thread: str, attempts: int) -> None:
                async with self.suspects if attempts >= SUSPECT_AFTER else contextlib.nullcontext():
                    # Left alone, the thread is found without a job, and queued again.
                    with contextlib.suppress(*OUTAGES), vitals.timing_run():
                        await engine.advance(UUID(thread), context.job.id)

            vars(app.job_manager).update(register_worker=registered, fetch_job=fetch_job)
            self.jobs = jobs = JobRunner(
                app,
                concurrency=CONCURRENCY,
                delete_jobs="always",
                fetch_job_polling_interval=0.25,
                abort_job_polling_interval=1,
                # Procrastinate would forget a frozen worker without ending its session, which holds its threads' locks.
                stalled_worker_timeout=10**9,
                shutdown_graceful_timeout=DRAIN_SECONDS,
                install_signal_handlers=False,
            )
            ended = threading.Event()
            threading.Thread(target=_beat, args=(params, worker_id, ended), daemon=True).start()
            beside = [asyncio.create_task(_repeat(*chore)) for chore in CHORES]
            beside.append(asyncio.create_task(self._watch(session, jobs)))
            try:
                await jobs.run()
            finally:
                ended.set()
                for task in beside:
                    task.cancel()

    async def _watch(self, session: Session, jobs: JobRunner) -> None:
        while True:
            with contextlib.suppress(*OUTAGES):
                await session.query("SELECT")
            if session.is_lost:
                jobs.shutdown_graceful_timeout = 0
            if session.is_lost or self.control.drain_requested:
                jobs.stop()
            await asyncio.sleep(0.5)


async def _repeat(chore: Callable[[], object], seconds: float) -> None:
    while True:
        try:
            await in_database(chore)
        except OUTAGES:
            pass
        except Exception:
            log.exception("A chore failed")
        await asyncio.sleep(seconds)


def _beat(params: dict[str, Any], worker_id: int, ended: threading.Event) -> None:
    """From a thread and a connection of its own, so that a blocked event loop does not look like death."""
    while not ended.wait(1):
        with contextlib.suppress(*OUTAGES), psycopg.connect(**params, autocommit=True) as connection:
            while not ended.is_set():
                connection.execute("UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = %s", [worker_id])
                ended.wait(1)
