"""A Channels layer fed by PostgreSQL: one LISTEN connection for each process, fanned out in memory."""

import asyncio
import contextlib
import logging
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID, uuid4

import orjson
import psycopg
from channels.layers import BaseChannelLayer, get_channel_layer

from reviews.database import OUTAGES, connection_params, drop_dead_connections, in_database
from reviews.live.notices import CHANNEL, SOCKETS
from reviews.models import ACTIVE

log = logging.getLogger(__name__)

Message = dict[str, Any]

RESYNC = {"type": "resync"}
BACKLOG = 1000
RESTS_REMEMBERED = 2000


class PostgresLayer(BaseChannelLayer):  # type: ignore[misc]
    extensions = ["groups"]

    def __init__(self) -> None:
        super().__init__()
        self.mailboxes: dict[str, asyncio.Queue[Message]] = {}
        self.groups: dict[str, set[str]] = defaultdict(set)
        self.rested: OrderedDict[str, int] = OrderedDict()
        self.waiting: dict[str, set[asyncio.Event]] = defaultdict(set)
        self.listener: asyncio.Task[None] | None = None
        self.is_stopping = False

    def start(self) -> None:
        self.listener = self.listener or asyncio.create_task(self._listen())

    def stop(self) -> None:
        """The process is to end, so nobody should wait any longer."""
        self.is_stopping = True
        self._wake_all()

    async def new_channel(self, prefix: str = "socket") -> str:
        name = f"{prefix}.{uuid4().hex}"
        self.mailboxes[name] = asyncio.Queue(BACKLOG)
        return name

    def close_channel(self, channel: str, groups: Iterable[str] = ()) -> None:
        for group in groups:
            self._discard(group, channel)
        del self.mailboxes[channel]

    def take_waiting(self, channel: str) -> list[Message]:
        mailbox = self.mailboxes[channel]
        return [mailbox.get_nowait() for _ in range(mailbox.qsize())]

    async def receive(self, channel: str) -> Message:
        return await self.mailboxes[channel].get()

    async def send(self, channel: str, message: Message) -> None:
        mailbox = self.mailboxes[channel]
        if mailbox.full():
            self.take_waiting(channel)
            message = RESYNC
        mailbox.put_nowait(message)

    async def group_add(self, group: str, channel: str) -> None:
        self.groups[group].add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        self._discard(group, channel)

    def _discard(self, group: str, channel: str) -> None:
        self.groups[group].discard(channel)
        if not self.groups[group]:
            del self.groups[group]

    async def group_send(self, group: str, message: Message) -> None:
        """To this process's members. To reach every process, commit a notice with the change that it tells of."""
        for channel in self.groups.get(group, ()):
            await self.send(channel, message)

    async def rest(self, thread_id: UUID, since: int, seconds: float) -> None:
        """Return when the thread may have come to rest after its version `since`, or when the time is up."""
        key, woken = str(thread_id), asyncio.Event()
        # The notice can beat the caller here, since a worker needs only milliseconds.
        if self.is_stopping or self.rested.get(key, 0) > since:
            return
        self.waiting[key].add(woken)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await woken.wait()
        finally:
            self.waiting[key].discard(woken)
            if not self.waiting[key]:
                del self.waiting[key]

    async def _listen(self) -> None:
        while True:
            try:
                params = await in_database(connection_params)
                async with await psycopg.AsyncConnection.connect(**params, autocommit=True) as connection:
                    await connection.execute(f"LISTEN {CHANNEL}")
                    await in_database(drop_dead_connections)
                    await self._resync()
                    async for notification in connection.notifies():
                        for notice in orjson.loads(notification.payload):
                            await self._deliver(notice["to"], notice["message"])
            except OUTAGES as error:
                log.warning("Live updates wait for the database: %s", str(error).partition("\n")[0])
            except Exception:
                log.exception("Live updates failed, and start again")
            await asyncio.sleep(0.5)

    async def _deliver(self, groups: list[str], message: Message) -> None:
        if message["type"] == "thread.updated" and message["status"] not in ACTIVE:
            self.rested[message["thread"]] = message["version"]
            self.rested.move_to_end(message["thread"])
            if len(self.rested) > RESTS_REMEMBERED:
                self.rested.popitem(last=False)
            for woken in self.waiting.get(message["thread"], ()):
                woken.set()
        for group in groups:
            await self.group_send(group, message)

    async def _resync(self) -> None:
        await self.group_send(SOCKETS, RESYNC)
        self._wake_all()

    def _wake_all(self) -> None:
        for waiters in self.waiting.values():
            for woken in waiters:
                woken.set()


def layer() -> PostgresLayer:
    return get_channel_layer()  # type: ignore[no-any-return]
