"""What keeps the console quick, pinned without a clock: how many statements run, and how many rows they read."""

import psycopg
import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from reviews.actions import decisions, runs, threads
from reviews.actions.actor import Actor
from reviews.api import documents
from reviews.engine.run import Run
from reviews.formats.question import Question
from reviews.models import Review, Thread, Token
from tests.bench.scale import LISTS, MULTIPLY
from tests.site.test_admin import browser


@pytest.fixture
def undone(console):
    """In a transaction that never commits, so that no worker sees any of it."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def test_each_leg_of_a_cycle_takes_few_statements(console, undone, monkeypatch):
    counts, ran, execute = {}, [], psycopg.Cursor.execute
    monkeypatch.setattr(
        psycopg.Cursor, "execute", lambda *args, **kwargs: ran.append(args[1]) or execute(*args, **kwargs)
    )

    def leg(name, function, *args, **kwargs):
        ran.clear()
        result = function(*args, **kwargs)
        counts[name] = sum("SAVEPOINT" not in str(sql) for sql in ran)
        return result

    def job():
        return Thread.objects.get(pk=thread.pk).job

    actor = Actor.of_token(leg("authenticate", Token.objects.presented, f"Bearer {console.tokens['ana']}"))
    thread, _ = leg("start", threads.start, "simple", {}, actor=actor)
    run = Run(*leg("begin", runs.begin, thread.pk, job()), None, lambda: None)
    run.open(Question("Go on?"), "slot", 0)
    (review,), run.news.outcome = run.news.opened, {"status": "paused"}
    leg("pause", runs.report, thread.pk, job(), run.news)
    leg("describe", documents.threads, [Thread.objects.get(pk=thread.pk)], actor.user)
    leg("decide", decisions.decide, review.pk, "approve", digest=review.digest, actor=actor)
    _, (decided,) = leg("resume", runs.begin, thread.pk, job())
    leg("finish", runs.report, thread.pk, job(), runs.Report({decided: {}}, outcome={"status": "completed"}))
    assert counts == {
        **{"authenticate": 1, "start": 2, "begin": 1, "pause": 3},
        **{"describe": 1, "decide": 5, "resume": 2, "finish": 3},
    }


def rows_read(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return max([own, *map(rows_read, plan.get("Plans", ()))])


def test_no_list_reads_much_more_than_it_shows(ana, request):
    ana.decide(ana.start("simple"))
    browsers = {name: browser(name) for name in ("ana", "iris")}
    request.getfixturevalue("undone")
    with connection.cursor() as cursor:
        cursor.execute(MULTIPLY.format(size=60_000))
        cursor.execute("ANALYZE")
        review = Review.objects.open().filter(queue="default", pipeline__startswith="pipeline").latest("pk")
        greedy = {}
        for name, path in LISTS:
            with CaptureQueriesContext(connection) as queries:
                assert browsers[name].get(path.format(id=review.pk)).status_code == 200
            assert len(queries) < 30, path
            for query in queries.captured_queries:
                cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query['sql']}")
                if (rows := rows_read(cursor.fetchone()[0][0]["Plan"])) > 5000:
                    greedy[path] = rows
    assert greedy == {}
