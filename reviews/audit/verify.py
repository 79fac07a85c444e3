"""Checking an export, line by line. It needs a public key, and no database. docs/audit-format.md has the rules."""

import codecs
import contextlib
import json
import sqlite3
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from reviews.audit import chain
from reviews.audit.vocabulary import EventType
from reviews.errors import Invalid

Record = dict[str, Any]

LINK = ("previous", "thread", "number", "type", "at", "actor", "review", "content")
EVENT = {*LINK, "id", "hash", "salt", "data"}
SEAL = {"seal", "at", "previous", "events", "signature"}
END = {"end", "at", "head", "signature"}


class Broken(Invalid):
    """The log is not what was sealed."""


@dataclass
class Summary:
    events: int = 0
    erased: int = 0
    seals: int = 0
    head: str = ""
    ended_at: str = ""


def verify(lines: Iterable[bytes], key: str, kept: bytes | None = None) -> Summary:
    """`kept` is the last line of an earlier export, which this log must still contain."""
    with contextlib.closing(sqlite3.connect("")) as scratch:
        return Verifier(lines, read_key(key), scratch).run(kept)


def read_key(key: str) -> Ed25519PublicKey:
    try:
        return Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
    except ValueError:
        raise Invalid("A key is the 64 hexadecimal digits that `hitl audit key` prints.", field="--key") from None


def is_signed(key: Ed25519PublicKey, digest: str, signature: Any) -> bool:
    try:
        key.verify(bytes.fromhex(signature), digest.encode())
    except (InvalidSignature, ValueError, TypeError):
        return False
    return True


class Verifier:
    def __init__(self, lines: Iterable[bytes], key: Ed25519PublicKey, scratch: sqlite3.Connection) -> None:
        self.lines = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())
        self.key = key
        self.summary = Summary()
        self.expected: deque[list[str]] = deque()
        # Threads whose erasure has yet to be read. There may be millions, so they wait on disk.
        self.scratch = scratch
        scratch.execute("CREATE TABLE blank (thread PRIMARY KEY, event)")

    def run(self, kept: bytes | None) -> Summary:
        anchor = self._anchor(kept) if kept is not None else {"end": 0}
        for number, line in self.lines:
            record = _parse(line, f"Line {number}")
            if self.summary.ended_at:
                raise Broken(f"{_name(record, number)} was inserted after the signed end.")
            if record.keys() == EVENT:
                self._event(record, line, number)
            elif record.keys() not in (SEAL, END):
                raise Broken(f"{_name(record, number)} was edited or inserted: its members are not the format's.")
            elif self.expected:
                raise self._missing()
            elif "end" in record:
                self._end(record)
            else:
                self._seal(record)
                if record["seal"] == anchor["end"] and self.summary.head != anchor["head"]:
                    raise Broken(f"Seal {anchor['end']} is not the one that was kept: the log was rolled back.")
        if not self.summary.ended_at:
            where = f"before event {self.expected[0][0]}" if self.expected else f"after seal {self.summary.seals}"
            raise Broken(f"The file is cut off {where}." if self.summary.seals else "The file is empty.")
        if self.summary.seals < anchor["end"]:
            raise Broken(f"The log was rolled back: it ends at seal {self.summary.seals}, not at {anchor['end']}.")
        for (event,) in self.scratch.execute("SELECT event FROM blank ORDER BY rowid LIMIT 1"):
            raise Broken(f"Event {event} was edited: its content is gone, and no erasure is recorded.")
        return self.summary

    def _anchor(self, kept: bytes) -> Record:
        record = _parse(kept.strip(), "The kept seal")
        if record.keys() != END or not self._end_is_signed(record):
            raise Invalid("This is not a line from `hitl audit seal`, signed with this key.", field="--seal")
        return record

    def _seal(self, record: Record) -> None:
        due = self.summary.seals + 1
        head = chain.seal_hash(record["seal"], record["at"], record["previous"], record["events"])
        if not is_signed(self.key, head, record["signature"]):
            raise Broken(f"Seal {due} was edited, or the key is not the one that signed it.")
        if (record["seal"], record["previous"]) != (due, self.summary.head):
            raise Broken(f"Seal {due} and its events were removed or moved: seal {record['seal']} does not follow on.")
        self.summary.seals, self.summary.head, self.expected = due, head, deque(record["events"])

    def _event(self, record: Record, line: bytes, number: int) -> None:
        if not self.expected or record["id"] != self.expected[0][0]:
            if any(record["id"] == id for id, _ in self.expected):
                raise self._missing()
            if self.expected and record["hash"] == self.expected[0][1]:
                raise Broken(f"Event {self.expected[0][0]} was edited: its id has changed.")
            raise Broken(f"{_name(record, number)} was inserted or reordered: no seal lists it in this place.")
        sealed = self.expected.popleft()[1]
        is_erased = record["salt"] is None and record["data"] is None
        if not record["hash"] == sealed == chain.event_hash(*[record[name] for name in LINK]):
            raise Broken(f"Event {record['id']} was edited: it does not have the hash that was sealed.")
        if is_erased:
            self.scratch.execute("INSERT OR IGNORE INTO blank VALUES (?, ?)", (record["thread"], record["id"]))
        elif not _has_its_content(record, line):
            raise Broken(f"Event {record['id']} was edited: its data is not what was sealed.")
        elif record["type"] == EventType.THREAD_ERASED:
            self.scratch.execute("DELETE FROM blank WHERE thread = ?", (record["thread"],))
        self.summary.events += 1
        self.summary.erased += is_erased

    def _missing(self) -> Broken:
        id = self.expected[0][0]
        for number, line in self.lines:
            if _parse(line, f"Line {number}").get("id") == id:
                return Broken(f"Event {id} was reordered: it comes too late, on line {number}.")
        return Broken(f"Event {id} was removed.")

    def _end(self, record: Record) -> None:
        if not self._end_is_signed(record):
            raise Broken("The last line was edited, or the key is not the one that signed it.")
        if (record["end"], record["head"]) != (self.summary.seals, self.summary.head):
            raise Broken(f"Seals were removed: the log reaches seal {self.summary.seals} of {record['end']}.")
        self.summary.ended_at = record["at"]

    def _end_is_signed(self, record: Record) -> bool:
        return is_signed(self.key, chain.end_hash(record["end"], record["at"], record["head"]), record["signature"])


def _has_its_content(record: Record, line: bytes) -> bool:
    def matches(data: bytes) -> bool:
        return bool(chain.content_digest(str(record["salt"]), data.decode()) == record["content"])

    # The bytes as they stand, or else the same value after some tool has respaced the line.
    return matches(line.partition(b',"data":')[2][:-1]) or matches(orjson.dumps(record["data"]))


def _parse(line: bytes, place: str) -> Record:
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        record = orjson.loads(line)
        # With a member given twice, another reader might believe the one that was not checked.
        if orjson.dumps(record) != line:
            json.loads(line, object_pairs_hook=_refuse_twins)
    except (ValueError, TypeError) as error:
        raise Broken(f"{place} is cut off, or is not one JSON object in UTF-8: {error}.") from None
    if not isinstance(record, dict):
        raise Broken(f"{place} is not a JSON object.")
    return record


def _refuse_twins(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a member is given twice")


def _name(record: Record, number: int) -> str:
    return f"Event {record['id']} (line {number})" if str(record.get("id")).isdecimal() else f"Line {number}"
