"""Reaching the database from async code."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, ParamSpec, TypeVar

import psycopg
from django import db

P = ParamSpec("P")
T = TypeVar("T")

OUTAGES = (db.OperationalError, db.InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)

# Conditions on a row of procrastinate_workers, and on one of pg_stat_activity beside it.
WORKER_SESSION = "application_name = 'hitl-worker-' || id AND datname = current_database()"
WORKER_IS_ALIVE = (
    f"last_heartbeat > now() - interval '6 seconds' AND EXISTS (SELECT FROM pg_stat_activity WHERE {WORKER_SESSION})"
)


def _wake_politely() -> None:
    """Linux would run a woken thread ahead of its waker, only for it to wait for the interpreter's lock."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


# Apart from the event loop's default executor, which a graph's sync nodes can fill.
_threads = ThreadPoolExecutor(4, "database", _wake_politely)
_held = threading.local()
_outages = 0
MOST_WAITING = 8


class Lock(IntEnum):
    """The first key of each two-key advisory lock. Threads use the one-key locks."""

    MIGRATION = 0x48495401
    SITE_CHAIN = 0x48495402
    SEALING = 0x48495403
    TALLYING = 0x48495404

    def take(self) -> None:
        """Wait for it, and hold it until the transaction ends."""
        with db.connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s, 0)", [self.value])


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def call() -> T:
        # Each thread keeps its connection, since taking one from the pool costs as much as a query.
        if getattr(_held, "since", None) != _outages:
            _held.since = _outages
            db.connection.close()
        try:
            return function(*args, **kwargs)
        except OUTAGES:
            db.connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(_threads, call)


async def until_uncrowded() -> None:
    """Return once a call of `in_database` would have few others ahead of it."""
    while _threads._work_queue.qsize() > MOST_WAITING:
        await asyncio.sleep(0.005)


def connection_params() -> dict[str, Any]:
    """For connections that psycopg makes outside Django."""
    params = db.connection.get_connection_params()
    unwanted = ("context", "cursor_factory", "prepare_threshold")
    return {key: value for key, value in params.items() if key not in unwanted}


def drop_dead_connections() -> None:
    """After an outage, so that no request finds out by being handed one."""
    global _outages
    _outages += 1
    db.connection.pool.check()  # type: ignore[attr-defined]
