"""The one connection through which a worker locks threads and writes their checkpoints.

Because it is the same connection, a worker that has lost a thread's lock has also lost the means to write to it.
Writes that arrive together commit together, so that hundreds of threads share each wait for the disk.
"""

import asyncio
import base64
import contextlib
from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

import orjson
import psycopg
from psycopg.rows import DictRow

Rows = dict[str, list[dict[str, Any]]]
"""Rows for the checkpointer's tables, under "blobs", "checkpoints" and "writes"."""

STORE = """
WITH blobs AS (
    INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
    SELECT thread, ns, channel, version, type, decode(blob, 'base64') FROM jsonb_to_recordset(%(blobs)s::jsonb)
        AS (thread text, ns text, channel text, version text, type text, blob text)
    ON CONFLICT DO NOTHING
), writes AS (
    INSERT INTO checkpoint_writes
        (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
    SELECT thread, ns, id, task, path, idx, channel, type, decode(blob, 'base64')
    FROM jsonb_to_recordset(%(writes)s::jsonb)
        AS (thread text, ns text, id text, task text, path text, idx int, channel text, type text, blob text)
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
    DO UPDATE SET channel = excluded.channel, type = excluded.type, blob = excluded.blob WHERE excluded.idx < 0
), checkpoints AS (
    INSERT INTO checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, checkpoint, metadata)
    SELECT * FROM jsonb_to_recordset(%(checkpoints)s::jsonb)
        AS (thread text, ns text, id text, parent text, checkpoint jsonb, metadata jsonb)
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id)
    DO UPDATE SET checkpoint = excluded.checkpoint, metadata = excluded.metadata
)
SELECT pipeline FROM reviews_hold
"""


class Session:
    def __init__(self, connection: psycopg.AsyncConnection[DictRow]) -> None:
        self.connection = connection
        self._writes: list[tuple[Rows, asyncio.Future[Any]]] = []
        self._queries: list[tuple[str, Any, asyncio.Future[Any]]] = []
        self._pump: asyncio.Task[None] | None = None
        self._locked: set[int] = set()

    @property
    def is_lost(self) -> bool:
        return self.connection.closed

    def store(self, rows: Rows) -> asyncio.Future[list[DictRow]]:
        """It gives the pipelines that are held. Each step waits for a write, so none begins without knowing."""
        self._writes.append((rows, done := self._expect()))
        return done

    def query(self, sql: str, params: Any = None) -> asyncio.Future[list[DictRow]]:
        """It runs after every write that was handed over before it."""
        self._queries.append((sql, params, done := self._expect()))
        return done

    async def barrier(self) -> None:
        """Return once every write that was handed over has committed."""
        if self._pump and not self._pump.done():
            await self.query("SELECT")
        if self.is_lost:
            raise psycopg.OperationalError("The worker's session is lost.")

    @contextlib.asynccontextmanager
    async def lock(self, thread_id: UUID) -> AsyncIterator[None]:
        key, delay = int.from_bytes(thread_id.bytes[8:], signed=True), 0.005
        # PostgreSQL would grant this session the same lock twice.
        while key in self._locked:
            await asyncio.sleep(0.02)
        self._locked.add(key)
        try:
            while not (await self.query("SELECT pg_try_advisory_lock(%s::bigint) AS ours", [key]))[0]["ours"]:
                await asyncio.sleep(delay := min(delay * 2, 0.5))
            yield
        finally:
            self._locked.remove(key)
            self.query("SELECT pg_advisory_unlock(%s::bigint)", [key]).cancel()

    def _expect(self) -> asyncio.Future[Any]:
        # Callers only wait for a task of the session's own, so cancelling one cannot interrupt another's statement.
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._drain())
        return asyncio.get_running_loop().create_future()

    async def _drain(self) -> None:
        while self._writes or self._queries:
            writes, queries, self._writes, self._queries = self._writes, self._queries, [], []
            if writes:
                await self._commit(writes)
            for sql, params, done in queries:
                _settle(done, await self._execute(sql, params))

    async def _commit(self, writes: list[tuple[Rows, asyncio.Future[Any]]]) -> None:
        tables = {
            table: orjson.dumps([row for rows, _ in writes for row in rows.get(table, ())]).decode()
            for table in ("blobs", "checkpoints", "writes")
        }
        outcome = await self._execute(STORE, tables)
        if isinstance(outcome, Exception) and len(writes) > 1 and not self.is_lost:
            for write in writes:  # One thread's bad value must not fail the others.
                await self._commit([write])
        else:
            for _, done in writes:
                _settle(done, outcome)

    async def _execute(self, sql: str, params: Any) -> list[DictRow] | Exception:
        try:
            cursor = await self.connection.execute(sql.encode(), params, binary=True)
            return await cursor.fetchall() if cursor.description else []
        except Exception as error:
            return error


def _settle(done: asyncio.Future[Any], outcome: Any) -> None:
    if not done.cancelled():
        (done.set_exception if isinstance(outcome, Exception) else done.set_result)(outcome)


def packed(kind: str, blob: bytes | None) -> dict[str, Any]:
    return {"type": kind, "blob": None if blob is None else base64.b64encode(blob).decode()}
