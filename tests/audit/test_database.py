import psycopg
import pytest
from django.db import connection, transaction

from reviews.actions.actor import OPERATOR
from reviews.actions.change import changing
from reviews.audit import seals
from reviews.audit.stored import verify_database
from reviews.audit.vocabulary import EventType
from reviews.models import Event, Seal, Thread, ThreadStatus
from tests.support import site
from tests.support.console import Console

AS_OWNER = "SET session_replication_role = replica;"


@pytest.fixture(scope="module")
def sealed(django_db_setup):
    """A database that holds the cast's events under one seal, and that no server uses."""
    console = site.fresh_console()
    console.kept = console.run("audit", "seal").stdout
    return console


@pytest.mark.parametrize("table", ["event", "eventcontent", "seal"])
def test_the_database_refuses_to_rewrite_the_log(sealed, table):
    column = "salt" if table == "eventcontent" else "hash"
    for statement in (
        f"UPDATE reviews_{table} SET {column} = ''",
        f"DELETE FROM reviews_{table}",
        f"TRUNCATE reviews_{table}",
    ):
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            sealed.sql(statement)


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ("UPDATE reviews_event SET actor = 'ben' WHERE id = 3", "Event 3 was edited"),
        ("UPDATE reviews_eventcontent SET data = '{}' WHERE event_id = 3", "Event 3 was edited"),
        ("DELETE FROM reviews_event WHERE id = 3", "Event 3 was removed"),
        (
            "INSERT INTO reviews_event (id, number, type, at, actor, content_digest, hash) "
            "VALUES (77, 77, 'review.decided', now(), 'ana', '', '')",
            "Event 77 was inserted",
        ),
        ("DELETE FROM reviews_seal", "Event 1 was inserted, or its seal was removed"),
    ],
)
def test_what_the_databases_owner_changes_is_named(sealed, tampering, message):
    console = site.fresh_console(template=sealed.database["dbname"])
    console.sql(AS_OWNER + tampering)
    result = console.run("audit", "verify")
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr


def test_a_kept_seal_exposes_a_rollback_even_after_the_log_has_been_sealed_again(sealed, tmp_path):
    (tmp_path / "seal").write_text(sealed.kept)
    result = site.fresh_console().run("audit", "verify", "--seal", tmp_path / "seal")
    assert "Seal 1 is not the one that was kept: the log was rolled back" in result.stderr


def test_a_machine_with_another_secret_seals_nothing(sealed):
    result = sealed.run("audit", "export", HITL_SECRET_KEY="another")
    assert (result.returncode, result.stdout, "HITL_SECRET_KEY" in result.stderr) == (1, "", True)


def test_an_event_that_commits_after_a_later_one_was_sealed_is_sealed_too(django_db_setup):
    other = Console(*django_db_setup)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        with changing() as change:
            change.add(thread := Thread(pipeline="late", status=ThreadStatus.COMPLETED))
            change.record(EventType.THREAD_STARTED, thread, OPERATOR)
        other.run("token", "ana")
        other.run("audit", "seal")
    late, early = thread.events.get(), Event.objects.filter(type=EventType.TOKEN_CREATED).latest("pk")
    seals.seal_all()
    late_seal, early_seal = (Seal.objects.get(events__contains=[each.pk]).number for each in (late, early))
    assert late.pk < early.pk and late_seal > early_seal
    assert verify_database().events >= 2
