"""Pruning the threads that were marked for it. Apart from the marking, because web processes never load LangGraph."""

import time

import psycopg
from django.db import connection
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.rows import dict_row

from reviews.actions.actor import WORKER
from reviews.actions.change import changing
from reviews.audit.vocabulary import EventType
from reviews.database import connection_params
from reviews.models import FINISHED, Thread

SECONDS_AT_ONCE = 0.5


def prune_some() -> bool:
    """Keep only what a next turn would read. False once no thread is marked."""
    marked = list(Thread.objects.filter(prune_wanted=True).values_list("pk", flat=True)[:200])
    if not marked:
        return False
    deadline = time.monotonic() + SECONDS_AT_ONCE
    with psycopg.connect(**connection_params(), autocommit=True, row_factory=dict_row) as session:
        while marked and time.monotonic() < deadline:
            # The row's lock keeps a next turn, and any other pruner, waiting.
            with changing() as change, connection.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
                thread = change.lock(marked.pop())
                row = Thread.objects.filter(pk=thread.pk, prune_wanted=True)
                if row.update(prune_wanted=False) and thread.status in FINISHED:
                    PostgresSaver(session).prune([str(thread.pk)], strategy="keep_latest")
                    change.update(thread, pruned_turn=thread.turn)
                    change.record(EventType.THREAD_PRUNED, thread, WORKER)
    return True
