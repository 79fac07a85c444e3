import time
from typing import Any
from weakref import WeakKeyDictionary

from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

Connection = AsyncConnection[Any]


class JobPool(AsyncConnectionPool[Connection]):
    """Procrastinate's connections, without the three extra round trips that its own pool makes for each query."""

    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(
            kwargs=params, configure=self._prepare, check=self._probe, min_size=1, max_size=3, timeout=3, open=False
        )
        self._used_at: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()

    async def _prepare(self, connection: Connection) -> None:
        await connection.set_autocommit(True)
        # Taking and finishing a job need not wait for the disk. One that a crash brings back finds nothing to do.
        await connection.execute("SET synchronous_commit = off")

    async def _probe(self, connection: Connection) -> None:
        used_at, self._used_at[connection] = self._used_at.get(connection, 0), time.monotonic()
        if time.monotonic() - used_at > 0.2:
            await self.check_connection(connection)
