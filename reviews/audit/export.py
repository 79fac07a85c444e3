"""The audit log as a stream of lines: sealed JSON Lines, or CSV for a spreadsheet."""

import csv
import io
from collections.abc import Generator, Iterator
from typing import Any

import orjson
import psycopg
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from reviews.audit import chain, seals
from reviews.database import connection_params
from reviews.models import Event, Seal

# A row for each sealed event, with its seal's columns on the first. The subqueries keep the plan to index look-ups.
SEALED = """
SELECT CASE WHEN place = 1 THEN ROW(s.number, s.at, s.previous, s.events, s.hashes, s.hash, s.signature) END, e.*
FROM reviews_seal s CROSS JOIN unnest(s.events) WITH ORDINALITY AS listed (id, place) LEFT JOIN LATERAL (
    SELECT id::text, type, at, actor, thread_id::text, review_id::text, number,
        CASE WHEN number = 1 THEN ''
             WHEN thread_id IS NULL
             THEN (SELECT hash FROM reviews_event WHERE thread_id IS NULL AND number = e.number - 1)
             ELSE (SELECT hash FROM reviews_event WHERE thread_id = e.thread_id AND number = e.number - 1) END,
        content_digest, hash, salt, data
    FROM reviews_event e LEFT JOIN reviews_eventcontent ON event_id = id WHERE id = listed.id OFFSET 0) e ON true
ORDER BY s.number, place
"""
SEAL_COLUMNS = ("number", "at", "previous", "events", "hashes", "hash", "signature")
EVENT_KEYS = ("id", "type", "at", "actor", "thread", "review", "number", "previous", "content", "hash", "salt", "data")

CSV_COLUMNS = ("id", "at", "type", "actor", "pipeline", "thread", "review", "verdict", "comment", "data")

Lines = Generator[bytes, None, None]


def sealed_lines() -> Lines:
    """Each seal followed by its events, then the signed end. Call `seal_all` first, to reach the last event."""
    last = Seal(number=0, hash="")
    for seal, *event in _stream(SEALED):
        if seal:
            last = Seal(**dict(zip(SEAL_COLUMNS, seal, strict=True)))
            yield line(seals.contents(last) | {"signature": last.signature})
        if event[0]:
            record = dict(zip(EVENT_KEYS, event, strict=True))
            record["at"] = chain.timestamp(record["at"])
            record["data"] = record["data"] and orjson.Fragment(record["data"])
            yield line(record)
    yield line(seals.closing(last))


def line(record: dict[str, Any]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def csv_lines(events: QuerySet[Event]) -> Lines:
    columns = ("id", "at", "type", "actor", "thread__pipeline", "thread_id", "review_id")
    rows = events.order_by("pk").values_list(*columns, Cast("content__data", TextField()))
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    # Without the mark, Excel reads UTF-8 as a legacy code page.
    yield f"{','.join(CSV_COLUMNS)}\r\n".encode("utf-8-sig")
    for id, at, type, actor, pipeline, thread, review, text in _stream(*rows.query.sql_with_params()):
        data = orjson.loads(text or "{}")
        words = [_as_text(data.get(name)) for name in ("verdict", "comment")]
        writer.writerow(
            [id, chain.timestamp(at), type, _as_text(actor), _as_text(pipeline), thread, review, *words, text]
        )
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def _as_text(cell: str | None) -> str:
    """A spreadsheet runs =1+1 and turns 007 into 7, unless an apostrophe comes first."""
    return f"'{cell}" if cell and not cell[0].isalpha() else cell or ""


def _stream(query: str, params: Any = None) -> Iterator[tuple[Any, ...]]:
    """One statement, so one snapshot, read row by row. A slow reader holds none of the pool's connections."""
    with psycopg.connect(**connection_params(), autocommit=True) as session:
        session.execute("SET jit = off")
        yield from session.cursor(binary=True).stream(query.encode(), params)
