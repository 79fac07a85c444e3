"""Three ways to take one graph through start, pause, approve and finish. Every reply is checked."""

import asyncio
import contextlib
import os
import subprocess
from pathlib import Path
from uuid import uuid4

import aiohttp
import psutil
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command
from psycopg_pool import AsyncConnectionPool

from reviews.steps import INTERRUPT
from tests.bench import graphs
from tests.support import site
from tests.support.console import HITL, ROOT, eventually

CONFIG = Path(__file__).with_name("langgraph.json")
AEGRA = "aegra-api==0.11.0"


class Http:
    def __init__(self, url, headers=None):
        self.session = aiohttp.ClientSession(url, headers=headers, connector=aiohttp.TCPConnector(limit=0))

    async def call(self, method, path, body=None, **headers):
        async with self.session.request(method, path, json=body, headers=headers) as response:
            assert response.ok, await response.text()
            return await response.json()


class Ours(Http):
    name = "HITL Console"

    def __init__(self, console, url=None):
        # A reviewer's token, so that every permission check is paid for.
        super().__init__(url or console.url, {"Authorization": f"Bearer {console.tokens['ana']}"})
        self.console = console

    async def start(self, pipeline="refund", wait=60, **input):
        return await self.call("POST", "/api/v1/threads", {"pipeline": pipeline, "input": input}, Prefer=f"wait={wait}")

    async def pause(self, amount, **input):
        (review,) = (await self.start(amount=amount, **input))["reviews"]
        assert review["payload"]["amount"] == amount
        return review

    async def approve(self, review):
        body = {"digest": review["digest"], "verdict": "approve"}
        thread = (await self.call("POST", f"/api/v1/reviews/{review['id']}/decisions", body, Prefer="wait=60"))[
            "thread"
        ]
        assert (thread["status"], thread["state"]["paid"]) == ("completed", review["payload"]["amount"])

    async def cycle(self, amount, **input):
        await self.approve(await self.pause(amount, **input))

    async def pending(self, count):
        page = await self.call("GET", f"/api/v1/reviews?status=open&limit={count}")
        return [review["payload"] for review in page["items"]]


class Aegra(Http):
    name = "Aegra"

    async def pause(self, amount, **input):
        path = f"/threads/{uuid4()}/runs/wait"
        paused = await self.call("POST", path, {"assistant_id": "refund", "input": {"amount": amount, **input}})
        assert paused[INTERRUPT][0]["value"]["amount"] == amount, paused
        return path

    async def cycle(self, amount, **input):
        path = await self.pause(amount, **input)
        assert (await self.call("POST", path, {"assistant_id": "refund", "command": {"resume": True}}))[
            "paid"
        ] == amount

    async def pending(self, count):
        threads = await self.call("POST", "/threads/search", {"status": "interrupted", "limit": count})
        states = await asyncio.gather(*(self.call("GET", f"/threads/{each['thread_id']}/state") for each in threads))
        return [state["interrupts"][0]["value"] for state in states]


class Bare:
    name = "Bare LangGraph"

    def __init__(self, saver):
        self.graph = graphs.builder.compile(saver)

    async def cycle(self, amount, **input):
        config = {"configurable": {"thread_id": uuid4().hex}}
        paused = await self.graph.ainvoke({"amount": amount, **input}, config, durability="sync")
        assert paused[INTERRUPT][0].value["amount"] == amount
        assert (await self.graph.ainvoke(Command(resume=True), config, durability="sync"))["paid"] == amount


@contextlib.asynccontextmanager
async def ours(workers=1, config=CONFIG):
    with await asyncio.to_thread(site.fresh_console, config, program=HITL) as console:
        contestant = Ours(console.serve(workers))
        async with contestant.session:
            yield contestant


@contextlib.asynccontextmanager
async def bare():
    database = (await asyncio.to_thread(site.fresh_console)).database
    async with AsyncConnectionPool(kwargs=database | {"autocommit": True}, min_size=16, open=False) as pool:
        yield Bare(AsyncPostgresSaver(pool))


@contextlib.asynccontextmanager
async def aegra():
    with await asyncio.to_thread(site.fresh_console, template="template0") as host:
        database = host.database
        settings = {
            "DATABASE_URL": f"postgresql://hitl@/{database['dbname']}?host={database['host']}&port={database['port']}",
            "AEGRA_CONFIG": str(CONFIG),
            "REDIS_BROKER_ENABLED": "false",
            "OTEL_TARGETS": "",
            "LANGSMITH_TRACING": "false",
            "LOG_LEVEL": "ERROR",
        }
        options = [
            "--host",
            "127.0.0.1",
            "--port",
            str(host.port),
            "--loop",
            "uvloop",
            "--http",
            "httptools",
            "--no-access-log",
        ]
        process = host.spawn("aegra_api.main:app", *options, program=[_install_aegra()], **settings)
        eventually(lambda: process.poll() is not None or host.is_ready("/live"), 120)
        assert process.poll() is None, host.log
        contestant = Aegra(host.url)
        async with contestant.session:
            yield contestant


def _install_aegra():
    """In an environment of its own, since it needs Python 3.12."""
    folder = ROOT / "build/aegra"
    if not (folder / "bin/uvicorn").exists():
        subprocess.run(["python3.12", "-m", "venv", folder], check=True, env=os.environ | {"PYENV_VERSION": "3.12"})
        subprocess.run([folder / "bin/pip", "install", "--quiet", AEGRA, "uvloop", "httptools"], check=True)
    return folder / "bin/uvicorn"


def cpu_seconds():
    """Of this process and all that it started: the servers, PostgreSQL and the clients."""
    me = psutil.Process()
    total = 0
    for process in (me, *me.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
