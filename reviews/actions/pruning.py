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


def prune_some() -> int:
    """Keep only what a next turn would read. Returns how many marks it cleared, so 0 once there are none."""
    marked = list(Thread.objects.filter(prune_wanted=True).values_list("pk", flat=True)[:200])
    if not marked:
        return 0
    found, deadline = len(marked), time.monotonic() + SECONDS_AT_ONCE
    with psycopg.connect(**connection_params(), autocommit=True, row_factory=dict_row) as session:
        while marked and (len(marked) == found or time.monotonic() < deadline):
            # The row's lock keeps a next turn, and any other pruner, waiting.
            with changing() as change, connection.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
                thread = change.lock(marked.pop())
                row = Thread.objects.filter(pk=thread.pk, prune_wanted=True)
                if row.update(prune_wanted=False) and thread.status in FINISHED:
                    PostgresSaver(session).prune([str(thread.pk)], strategy="keep_latest")
                    change.update(thread, pruned_turn=thread.turn)
                    change.record(EventType.THREAD_PRUNED, thread, WORKER)
    return found - len(marked)
