"""Pages and the audit log on a large installation."""

import asyncio
import subprocess
import time

import psutil

from reviews.actions.actor import WORKER
from reviews.actions.change import changing
from reviews.audit import seals
from reviews.audit.vocabulary import EventType
from reviews.models import Thread
from tests.bench import contestants
from tests.bench.capacity import p95
from tests.bench.wide import logged_in, milliseconds
from tests.support import site
from tests.support.console import HITL, Console, eventually

# Copies of one real, decided cycle, spread over 90 days, 20 pipelines and 50 queues. Every tenth review is open.
MULTIPLY = """
SET session_replication_role = replica;
CREATE TEMP TABLE n AS SELECT n, at, mod(n, 10) = 0 AS is_open, 'pipeline' || mod(n / 10, 20) AS pipeline,
    (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(n::text), 20))::uuid AS id
FROM generate_series(1, {size}) n, LATERAL (SELECT now() - interval '90 days' * (1 - n::float / {size})) AS t (at);
INSERT INTO reviews_pipeline SELECT (copy).* FROM generate_series(0, 19) n, (SELECT x FROM reviews_pipeline x LIMIT 1)
    AS real, jsonb_populate_record(real.x, jsonb_build_object('name', 'pipeline' || n)) copy;
INSERT INTO reviews_thread SELECT (copy).* FROM n, (SELECT x FROM reviews_thread x ORDER BY id DESC LIMIT 1) AS real,
    jsonb_populate_record(real.x, jsonb_build_object(
        'id', n.id, 'pipeline', n.pipeline, 'created_at', at, 'updated_at', at, 'requester_id', NULL,
        'status', CASE WHEN is_open THEN 'paused' ELSE 'completed' END)) copy;
INSERT INTO reviews_review SELECT (copy).* FROM n, (SELECT x FROM reviews_review x ORDER BY id DESC LIMIT 1) AS real,
    jsonb_populate_record(real.x, jsonb_build_object(
        'id', n.id, 'thread_id', n.id, 'root_id', n.id, 'pipeline', n.pipeline, 'created_at', at,
        'status', CASE WHEN is_open THEN 'open' ELSE 'applied' END, 'binding', is_open,
        'priority', mod(n / 7, 4),
        'closed_at', CASE WHEN NOT is_open THEN at + mod(n, 600) * interval '1 s' END,
        'queue', CASE WHEN mod(n, 3) = 0 THEN 'q' || mod(n / 3, 50) ELSE 'default' END,
        'words', 'refund this order customer' || mod(n, 5000) || ' a' || n)) copy;
INSERT INTO reviews_decision SELECT (copy).*
FROM n, (SELECT x FROM reviews_decision x ORDER BY id DESC LIMIT 1) AS real,
    jsonb_populate_record(real.x, jsonb_build_object(
        'id', n.id, 'review_id', n.id, 'at', n.at + mod(n, 600) * interval '1 s',
        'verdict', CASE WHEN mod(n, 7) = 0 THEN 'reject' ELSE 'approve' END)) copy WHERE NOT is_open;
WITH events AS (
    INSERT INTO reviews_event (thread_id, review_id, number, type, at, actor, content_digest, hash)
    SELECT id, id, number, type, at, actor, '', '' FROM n,
        (VALUES (1, 'review.opened', 'system:worker'), (2, 'review.decided', 'ana')) AS e (number, type, actor)
    WHERE number = 1 OR NOT is_open ORDER BY n, number RETURNING id)
INSERT INTO reviews_eventcontent SELECT id, '', '{{"verdict": "approve"}}' FROM events
"""
LISTS = [
    ("ana", path)
    for path in ("/", "/?view=decided", "/?view=mine", "/?view=overdue", "/?pipeline=refund", "/reviews/{id}/")
] + [
    *(("ana", path) for path in ("/threads/", "/threads/?status=failed", "/threads/{id}/")),
    *(("iris", path) for path in ("/audit/", "/audit/?actor=ana&outcome=rejected", "/audit/?pipeline=pipeline3")),
    *(("iris", f"/admin/reviews/{model}/") for model in ("thread", "review", "event")),
]
SEARCHES = [
    ("ana", "/pipelines/"),
    *(("ana", f"{path}q={word}") for path in ("/?", "/?view=decided&", "/threads/?") for word in ("a7770", "order")),
    *(("iris", path) for path in ("/audit/?q=a7770", "/audit/?q=order", "/admin/reviews/review/?q=order")),
    *(("iris", path) for path in ("/insights/", "/insights/?by=reviewer", "/insights/?by=queue&days=90")),
]


def multiply(console, size):
    console.sql(MULTIPLY.format(size=size))
    console.sql("VACUUM ANALYZE")
    eventually(lambda: time.sleep(0.5) or is_tallied(console), 600)


def is_tallied(console):
    behind = """SELECT FROM reviews_review WHERE closed_at < now() - interval '16 minutes'
                AND closed_at > (SELECT coalesce(max(until), '-infinity') FROM reviews_tally) LIMIT 1"""
    return not console.sql(behind)


async def scale(row):
    async with contestants.ours() as small, contestants.ours() as large:
        pages = []
        for each, size in ((small, 10_000), (large, 1_000_000)):
            await each.cycle(1)
            multiply(each.console, size)
            ((id,),) = each.console.sql(
                "SELECT max(id::text) FROM reviews_review WHERE status = 'open' AND queue = 'default'"
            )
            browsers = {name: logged_in(each.console, name) for name in ("ana", "iris")}
            pages.append(lambda name, path, id=id, of=browsers: of[name].get(path.format(id=id)).raise_for_status())
        for visits, times in ((LISTS, 30), (SEARCHES, 4)):
            for visit in visits:
                laps = [
                    [milliseconds(lambda page=page, visit=visit: page(*visit), 1) for page in pages]
                    for _ in range(times)
                ]
                few, many = (sorted(each[1:]) for each in zip(*laps, strict=True))
                middle = len(few) // 2
                result = f"{many[middle]:.0f} ms, {many[middle] / few[middle]:.1f}x its time at 10,000"
                row(f"`{visit[1]}` at 1,000,000 reviews", result, f"p95 {p95(many):.0f} ms" if visits is LISTS else "")


def _audit(row):
    for _ in range(2000):
        with changing() as change:
            change.add(thread := Thread(pipeline="refund", status="completed"))
            for n in range(500):
                change.record(EventType.THREAD_ADVANCED, thread, WORKER, steps=[{"node": "pay", "update": {"paid": n}}])
    seals.seal_all()
    console = Console(*site.prepare(), program=HITL)
    export, key = console.folder / "export.jsonl", console.run("audit", "key").stdout.strip()
    for name, arguments in [
        ("export", ["export"]),
        ("verify FILE", ["verify", export, "--key", key]),
        ("verify", ["verify"]),
    ]:
        with export.open("a") as output:
            began, peak = time.perf_counter(), 0
            command = [*console.program, "audit", *arguments]
            process = psutil.Popen(command, env=console.env, stdout=output if name == "export" else subprocess.DEVNULL)
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
        assert process.returncode == 0
        speed = f"{1e6 / (time.perf_counter() - began):,.0f} events a second"
        row(f"`hitl audit {name}`, 1,000,000 events", speed, f"{peak / 2**20:.0f} MB at most")


async def audit(row):
    await asyncio.to_thread(_audit, row)
