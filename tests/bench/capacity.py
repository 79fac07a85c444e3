"""One installation under each kind of strain."""

import asyncio
import contextlib
import statistics
import time
from uuid import uuid4

import aiohttp

from tests.bench import contestants
from tests.bench.cycles import spread
from tests.support.console import free_port


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


async def until(check):
    async with asyncio.timeout(600):
        while not check():
            await asyncio.sleep(0.1)


def count(console, status):
    return console.sql("SELECT count(*) FROM reviews_thread WHERE status = %s", status)[0][0]


async def sockets(row):
    async with contestants.ours() as ours, contextlib.AsyncExitStack() as stack:
        listeners = [await stack.enter_async_context(ours.session.ws_connect("/ws/reviews/")) for _ in range(1000)]
        for each in listeners:
            assert await each.receive_json() == {"type": "ready"}
        delays = []
        for amount in range(60):
            began = time.perf_counter()
            thread = await ours.start(wait=0, amount=amount)
            for each in listeners:
                assert (await each.receive_json())["thread"] == thread["id"]
            delays.append(1000 * (time.perf_counter() - began))
        row("Start to the notice on the last of 1,000 sockets", f"p95 {p95(delays):.0f} ms", "60 starts, in turn")


async def slow_models(row):
    async with contestants.ours() as ours:
        console, sessions = ours.console, "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
        for done, kind in [(500, "async"), (1000, "sync")]:
            began, connections = time.perf_counter(), []
            await spread(lambda _, kind=kind: ours.start(f"slow_{kind}", wait=0), 500, 16)
            while count(console, "completed") < done:
                connections += console.sql(sessions)[0]
                await asyncio.sleep(0.2)
            result = f"{time.perf_counter() - began:.1f} s, on {max(connections)} connections"
            row(f"500 threads that each wait 5 s, in {kind} nodes", result, "One worker; the web process's included")


async def backlog(row):
    async with contestants.ours() as ours:
        console = ours.console
        reviews = [await ours.pause(amount) for amount in range(20)]
        console.run("pipeline", "hold", "refund")
        await spread(lambda amount: ours.start(wait=0, amount=amount), 10_000, 16)
        console.stop()
        # Each start's job is put back as it was before the hold, which only served to build the backlog up.
        console.sql("DELETE FROM reviews_hold")
        console.sql("DELETE FROM procrastinate_jobs")
        console.sql(
            """UPDATE reviews_thread SET job = (procrastinate_defer_jobs_v1(ARRAY[ROW('threads', 'advance', 0, NULL,
                   NULL, jsonb_build_object('thread', id, 'attempts', 0), NULL)]::procrastinate_job_to_defer_v1[]))[1]
               WHERE status = 'queued'"""
        )
        console.serve()
        await asyncio.sleep(3)
        delays = [await spread(lambda _, each=each: ours.approve(each), 1, 1) for each in reviews]
        detail = f"median {statistics.median(delays):.2f} s; {count(console, 'queued'):,} were still queued"
        row("A decision behind 10,000 queued starts", f"finished in {max(delays):.2f} s at worst, of 20", detail)


async def memory(row):
    async with contestants.ours() as ours:
        sizes = {"web": [], "worker": []}
        for _ in range(4):
            await spread(ours.cycle, 5000, 16)
            for name, seen in sizes.items():
                seen.append(f"{ours.console.part(name).memory_info().rss / 2**20:.0f}")
        for name, seen in sizes.items():
            row(f"Memory of a {name} process, after each 5,000 cycles", f"{', '.join(seen)} MB", "Resident")


async def startup(row):
    async with contestants.ours() as ours:
        seconds = []
        for _ in range(5):
            ours.console.stop()
            began = time.perf_counter()
            ours.console.serve()
            seconds.append(time.perf_counter() - began)
        row("`hitl serve` to ready", f"{statistics.median(seconds):.1f} s", "Median of 5, on a running PostgreSQL")


async def scale_out(row):
    """Two web processes and three workers, of which one each is killed halfway."""
    async with contestants.ours(workers=3) as first:
        console, port = first.console, free_port()
        web = console.spawn("web", "--port", str(port))
        second = contestants.Ours(console, f"http://127.0.0.1:{port}")
        await until(lambda: web.net_connections() and len(console.sql("SELECT FROM procrastinate_workers")) == 3)

        async def either(number, method, path, body=None, **headers):
            with contextlib.suppress(aiohttp.ClientError):
                if number % 2:
                    return await second.call(method, path, body, **headers)
            return await first.call(method, path, body, **headers)

        async def cycle(number):
            if number == 1000:
                web.kill()
                console.part("worker").kill()
            start, wait = {"pipeline": "refund", "input": {"amount": number}}, {"Prefer": "wait=60"}
            paused = await either(number, "POST", "/api/v1/threads", start, **wait, **{"Idempotency-Key": uuid4().hex})
            (review,) = paused["reviews"]
            try:
                decision = {"digest": review["digest"], "verdict": "approve"}
                await either(number, "POST", f"/api/v1/reviews/{review['id']}/decisions", decision, **wait)
            except AssertionError as refusal:  # The reply to the first try was lost with its process.
                assert "already_decided" in str(refusal)

        async with second.session:
            seconds = await spread(cycle, 2000, 16)
        await until(lambda: count(console, "completed") == 2000)
        assert console.sql("SELECT count(*) FROM reviews_thread UNION SELECT count(*) FROM reviews_decision") == [
            (2000,)
        ]
        row(
            "2 web processes and 3 workers, losing one of each",
            "2,000 of 2,000 completed, once",
            f"{2000 / seconds:.0f}/s",
        )
