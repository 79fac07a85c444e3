import csv
import hashlib
import io
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from reviews.audit import chain, seals
from reviews.audit.verify import LINK, Broken, verify


@pytest.fixture(scope="module")
def lines(office, iris):
    iris.get("/audit/sealed.jsonl")
    office.api("shop").start("sql_change", {"ticket": "Ünïcode \u2028 1e16"})
    return office.run("audit", "export").stdout.encode().splitlines(keepends=True)


@pytest.fixture
def decided(lines):
    """The index and the record of an event in the middle."""
    return next((n, json.loads(line)) for n, line in enumerate(lines) if b'"type":"review.decided"' in line)


def fault(lines):
    with pytest.raises(Broken) as caught:
        verify(lines, seals.public_key())
    return str(caught.value)


def replaced(lines, index, *records):
    return [*lines[:index], *(json.dumps(each).encode() for each in records), *lines[index + 1 :]]


def test_an_export_verifies_with_only_its_key(office, lines, tmp_path):
    (tmp_path / "log").write_bytes(b"".join(lines))
    elsewhere = {"HITL_DATABASE_URL": "", "HITL_DATA_DIR": str(tmp_path / "data")}
    key = office.run("audit", "key").stdout.strip()
    result = office.run("audit", "verify", str(tmp_path / "log"), "--key", key, **elsewhere)
    assert (result.returncode, result.stdout[:7]) == (0, "Intact:")
    assert not (tmp_path / "data/postgres").exists()
    refused = office.run("audit", "verify", str(tmp_path / "log"), "--key", "ab" * 32, **elsewhere)
    assert (refused.returncode, "the key is not the one" in refused.stderr) == (1, True)


def test_the_documented_format_is_enough_to_write_a_verifier(lines):
    def digest(*items):
        return hashlib.sha256(json.dumps(items, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()

    key, head, listed = Ed25519PublicKey.from_public_bytes(bytes.fromhex(seals.public_key())), "", []
    for line in lines[:-1]:
        each = json.loads(line)
        if "seal" in each:
            assert (each["previous"], listed) == (head, [])
            head, listed = digest("hitl-seal-1", each["seal"], each["at"], head, each["events"]), each["events"]
            key.verify(bytes.fromhex(each["signature"]), head.encode())
        else:
            link = ("previous", "thread", "number", "type", "at", "actor", "review", "content")
            assert listed.pop(0) == [each["id"], digest(*map(each.get, link))]
            data = line.partition(b',"data":')[2].rstrip()[:-1]
            assert hashlib.sha256(each["salt"].encode() + data).hexdigest() == each["content"]
    end = json.loads(lines[-1])
    key.verify(bytes.fromhex(end["signature"]), digest("hitl-end-1", end["end"], end["at"], head).encode())


@pytest.mark.parametrize("member", [*LINK, "id", "hash", "salt", "data", "extra"])
def test_an_edit_to_any_member_names_its_event(lines, decided, member):
    index, event = decided
    assert f"Event {event['id']} " in (message := fault(replaced(lines, index, event | {member: "0"})))
    assert "edited" in message


def test_an_edit_is_named_even_with_its_hashes_made_again(lines, decided):
    index, event = decided
    event["actor"] = "root"
    event["hash"] = chain.event_hash(*map(event.get, LINK))
    assert fault(replaced(lines, index, event)).startswith(f"Event {event['id']} was edited")


def test_content_cannot_be_dropped_without_a_recorded_erasure(lines, decided):
    index, event = decided
    message = fault(replaced(lines, index, event | {"salt": None, "data": None}))
    assert message == f"Event {event['id']} was edited: its content is gone, and no erasure is recorded."


def test_a_member_given_twice_is_refused(lines, decided):
    index, _ = decided
    assert "twice" in fault([*lines[:index], b'{"actor":"root",' + lines[index][1:], *lines[index + 1 :]])


def test_a_removed_inserted_or_reordered_event_is_named(lines, decided):
    index, event = decided
    name = f"Event {event['id']}"
    assert fault(replaced(lines, index)) == f"{name} was removed."
    assert fault(replaced(lines, index, event, event | {"id": "9999"})).startswith(
        f"Event 9999 (line {index + 2}) was ins"
    )
    assert fault([*replaced(lines, index)[:-1], lines[index], lines[-1]]).startswith(f"{name} was reordered")
    assert "inserted after the signed end" in fault([*lines, lines[index]])


def test_a_file_is_refused_wherever_it_is_cut(lines):
    assert fault([]) == fault([b"\n"]) == "The file is empty."
    for index in range(1, len(lines)):
        assert "cut off" in fault(lines[:index])
        assert "cut off" in fault([*lines[:index], lines[index][:40]])
        fault(lines[index:])
        fault([*lines[:index], *lines[index + 1 :]])


def test_line_ends_a_mark_and_spacing_do_not_matter(lines):
    respaced = [json.dumps(json.loads(line)).encode() + b"\r\n" for line in lines]
    assert verify([b"\xef\xbb\xbf" + respaced[0], *respaced[1:], b"\r\n"], seals.public_key()).events > 20


def test_the_page_streams_a_log_that_verifies(iris):
    response = iris.get("/audit/sealed.jsonl")
    assert response.headers["Transfer-Encoding"] == "chunked"
    assert verify(response.content.splitlines(), seals.public_key()).events > 20


def test_csv_cells_stay_text(iris):
    text = iris.get("/audit/events.csv?actor=ana&type=review.decided").content.decode("utf-8-sig")
    row = next(csv.DictReader(io.StringIO(text)))
    assert (row["comment"], row["verdict"], row["pipeline"]) == ("'=1+1 is what shipping cost", "answer", "refund")
    assert json.loads(row["data"])["value"]["amount"] == 95.5
