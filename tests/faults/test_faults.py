"""A seeded slice of the harness, and the races and failures that need processes of their own."""

import subprocess
import sys

import psycopg
import pytest
from django.db import connection, transaction

from reviews.database import OUTAGES
from tests.faults import kills, takeover
from tests.faults.shapes import SHAPES
from tests.support.console import ROOT, Case, eventually

pytestmark = pytest.mark.usefixtures("django_db_setup")


def test_a_killed_worker_changes_no_outcome():
    killed, faults = kills.run(sample=2)
    assert faults == []
    assert killed >= len(SHAPES)


def test_the_harness_catches_a_plain_resume():
    shapes = [shape for shape in SHAPES if shape.pipeline == "identical"]
    _, faults = kills.run(shapes=shapes, plain=True, first=13, enough=1)  # The points before that do no harm.
    assert any("'state':" in fault for fault in faults)


def test_a_short_soak_loses_nothing():
    # In a process of its own, so that the PostgreSQL which it crashes is its own too.
    command = [sys.executable, "-m", "tests.faults", "--only", "soak", "--threads", "60"]
    soak = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert soak.returncode == 0, soak.stdout + soak.stderr


def test_another_worker_takes_over_from_a_frozen_one_which_then_writes_nothing():
    assert takeover.seconds_until_work_goes_on("suspend", workers=2) > 0


def test_a_starting_worker_does_not_forget_a_frozen_one_whose_session_lives(fresh_console):
    console = fresh_console()
    ((id,),) = console.sql("INSERT INTO procrastinate_workers VALUES (DEFAULT, now() - interval '1 h') RETURNING id")
    with psycopg.connect(**console.database, application_name=f"hitl-worker-{id}") as frozen:
        with psycopg.connect(**console.database) as holder:
            holder.execute("SELECT FROM procrastinate_workers FOR UPDATE")  # Keeps recovery from getting there first.
            console.spawn("worker")
            begun = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query ~ %s"
            eventually(lambda: console.sql(begun, "^LISTEN|[p]rune_stalled"), 60)
        with pytest.raises(psycopg.OperationalError):
            eventually(lambda: not frozen.execute("SELECT"))


def test_a_transaction_that_a_freeze_or_a_failover_ends_is_an_outage(console):
    with pytest.raises(OUTAGES, match="read-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY; DELETE FROM reviews_hold")
    with pytest.raises(OUTAGES, match="idle-in-transaction"), transaction.atomic(), connection.cursor() as cursor:
        pid = connection.connection.info.backend_pid
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 1")
        eventually(lambda: not console.sql("SELECT FROM pg_stat_activity WHERE pid = %s", pid))


def test_a_node_that_blocks_the_event_loop_is_not_started_again(fresh_console):
    console = fresh_console().serve(workers=2)
    case, root = Case(console), console.api("root")
    thread = case.start("blocking", wait=0)
    eventually(lambda: case.effects)
    ((began,),) = console.sql("SELECT now()")
    # Longer than the silence after which a worker is given up.
    outlasted = "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > %s + interval '8 seconds'"
    eventually(lambda: console.sql(outlasted, began) == [(2,)], 40)
    case.set("go")
    assert (root.thread(thread)["status"], case.effects) == ("completed", ["began"])


def test_a_worker_that_cannot_keep_up_leaves_jobs_in_their_queue(fresh_console):
    console = fresh_console().serve()
    (worker := console.part("worker")).terminate()
    worker.wait(45)
    threads = [console.api("root").start("plain", wait=0) for _ in range(100)]
    with psycopg.connect(**console.database) as holder:
        holder.execute("SELECT FROM reviews_thread FOR UPDATE")
        console.keep_a_worker()
        taken = "SELECT FROM procrastinate_jobs WHERE status = 'doing'"
        eventually(lambda: console.sql(taken), 60)
        ((since,),) = console.sql("SELECT now()")
        beaten = "SELECT FROM procrastinate_workers WHERE last_heartbeat > %s + interval '2 s'"
        eventually(lambda: console.sql(beaten, since))
        assert len(console.sql(taken)) < 50
    assert console.api("root").thread(threads[-1])["status"] == "completed"


def test_sigterm_drains_at_a_step_boundary(fresh_console):
    console = fresh_console().serve()
    case, worker = Case(console), console.part("worker")
    thread = case.start("only_slow", wait=0)
    eventually(lambda: "slow began" in case.effects)
    worker.terminate()
    # Procrastinate stops listening for jobs once it is told to stop.
    listening = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%procrastinate%'"
    eventually(lambda: not console.sql(listening))
    case.set("go")
    assert worker.wait(45) == 0
    console.keep_a_worker()
    done = console.api("root").thread(thread)
    assert (done["status"], case.effects) == ("completed", ["first", "slow began", "slow ended", "last"])
    assert "thread.requeued" in [event["type"] for event in console.api("root").events(done)]


def test_a_thread_that_kills_its_worker_fails_and_takes_no_other_with_it(fresh_console):
    console = fresh_console().serve()
    innocent, guilty, root = Case(console), Case(console), console.api("root")
    bystander, poison = innocent.start("only_slow", wait=0), guilty.start("poison", wait=0)
    eventually(lambda: "slow began" in innocent.effects)
    guilty.set("go")
    eventually(
        lambda: console.keep_a_worker() and len(guilty.effects) >= 3 and innocent.effects.count("slow began") >= 4, 120
    )
    innocent.set("go")
    assert "5 times in a row" in eventually(lambda: console.keep_a_worker() and root.thread(poison, 0)["error"], 60)
    assert (root.thread(bystander)["status"], guilty.effects) == ("completed", ["killing"] * 5)


def test_an_outage_of_the_consoles_database_is_not_the_graphs_failure(fresh_console):
    console = fresh_console().serve()
    case = Case(console)
    thread = case.start("outage", {"value": console.database}, wait=0)
    case.set("go")
    eventually(lambda: len(case.effects) == 2, 60)
    eventually(console.is_ready, 60)
    assert eventually(lambda: console.api("root").get(f"/threads/{thread['id']}").json().get("status") == "completed")
