"""LangGraph's Postgres checkpointer, for one run, on the worker's shared session. The tables are LangGraph's."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from langgraph.pregel._task_status import CONTROL_WRITES

from reviews.engine.run import Halt, Run
from reviews.engine.session import Rows, Session, packed
from reviews.steps import INTERRUPT

MEMO = "__hitl_memo__"
TURN = "hitl_turn"


class Saver(AsyncPostgresSaver):
    def __init__(self, session: Session, run: Run) -> None:
        self.session, self.run, self.serde = session, run, run.serde
        self.loop = asyncio.get_running_loop()
        self._read_ahead: list[CheckpointTuple | None] = []

    async def open(self, *, is_new: bool) -> bool:
        """Read the latest checkpoint, for the run and then for the graph. True if it has the turn's input already."""
        latest = None if is_new else await super().aget_tuple({"configurable": {"thread_id": str(self.run.thread.pk)}})
        self._read_ahead = [latest]
        if latest is None:
            return False
        if dict(latest.metadata).get(TURN) != self.run.thread.turn:
            _forget_pending_work(latest.checkpoint)
            return False
        memos = {key: value for key, channel, value in latest.pending_writes or () if channel == MEMO}
        self.run.resume_at(latest.checkpoint["id"], memos)
        return True

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._read_ahead.pop() if self._read_ahead else await super().aget_tuple(config)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread, ns = config["configurable"]["thread_id"], config["configurable"]["checkpoint_ns"]
        parent, values = config["configurable"].get("checkpoint_id"), checkpoint["channel_values"]
        inline = {key: value for key, value in values.items() if _is_small_scalar(value)}
        versions = {key: version for key, version in new_versions.items() if key in values and key not in inline}
        inline |= {key: True for key, value in values.items() if isinstance(value, _DeltaSnapshot)}
        blobs = [
            {"thread": thread, "ns": ns, "channel": channel, "version": version, **packed(kind, blob)}
            for _, _, channel, version, kind, blob in self._dump_blobs(thread, ns, values, versions)
        ]
        row = {"thread": thread, "ns": ns, "id": checkpoint["id"], "parent": parent}
        # LangGraph's own saver would add the scalars of `configurable` to the metadata, API keys among them.
        row |= {
            "checkpoint": checkpoint | {"channel_values": inline},
            "metadata": {**metadata, TURN: self.run.thread.turn},
        }
        await self._store({"blobs": blobs, "checkpoints": [row], "writes": []})
        if parent and metadata.get("source") != "input":
            self.run.release(parent)
        return {"configurable": {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint["id"]}}

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        # The review is the record of a question, and nothing reads it from here.
        writes = [write for write in writes if write[0] != INTERRUPT]
        if not writes:
            return
        place = (config["configurable"][key] for key in ("thread_id", "checkpoint_ns", "checkpoint_id"))
        await self._store({"writes": self._write_rows(*place, task_id, task_path, writes)})
        if any(channel not in CONTROL_WRITES for channel, _ in writes):
            self.run.release(task_id)

    async def flush(self) -> None:
        """Return once everything that the run has done so far is on disk."""
        if self.run.unsaved:
            await self._store({"writes": []})
        await self.session.barrier()

    async def _store(self, rows: Rows) -> None:
        if self.run.is_over:
            raise Halt("The run has ended.")  # A sync node cannot be cancelled, and may get here long afterwards.
        # A memo rides with the next write, as a write of a task that does not exist, which LangGraph passes over.
        memos = self.run.take_unsaved()
        for checkpoint_id, key, value in memos:
            rows["writes"] += self._write_rows(str(self.run.thread.pk), "", checkpoint_id, key, "", [(MEMO, value)])
        if {"pipeline": self.run.thread.pipeline} in await self.session.store(rows):
            self.run.control.request_drain("held")
        for _, key, _ in memos:
            self.run.release(key)

    def _write_rows(self, *arguments: Any) -> list[dict[str, Any]]:
        columns = ("thread", "ns", "id", "task", "path", "idx", "channel")
        rows = (dict(zip(columns, row, strict=False)) | packed(*row[-2:]) for row in self._dump_writes(*arguments))
        return list({row["idx"]: row for row in rows}.values())  # One statement may touch a row only once.

    @contextlib.asynccontextmanager
    async def _cursor(self, *, pipeline: bool = False) -> AsyncIterator[Any]:
        yield Reader(self.session)


class Reader:
    """As much of a cursor as the checkpointer's reads use."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.rows: list[Any] = []

    async def execute(self, sql: str, params: Any = None, **options: Any) -> None:
        self.rows = await self.session.query(sql, params)

    async def fetchone(self) -> Any:
        return self.rows[0] if self.rows else None

    async def fetchall(self) -> list[Any]:
        return self.rows


def _is_small_scalar(value: Any) -> bool:
    """Whether it goes into the checkpoint's jsonb, which refuses NUL and NaN, and is rewritten at every step."""
    if type(value) is str:
        return len(value) < 200 and value.isprintable()
    return value is None or type(value) is bool or (type(value) is int and value.bit_length() < 64)


def _forget_pending_work(checkpoint: Checkpoint) -> None:
    """New input discards the tasks that are due, but not a deferred node or a half-met join of the turn before."""
    for channel in [each for each in checkpoint["channel_values"] if each.startswith(("branch:", "join:"))]:
        for table in (
            checkpoint["channel_values"],
            checkpoint["channel_versions"],
            *checkpoint["versions_seen"].values(),
        ):
            table.pop(channel, None)
