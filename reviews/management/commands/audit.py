import signal
import sys
from argparse import ArgumentParser, FileType
from collections.abc import Iterable
from typing import IO, Any

from django.db.models import Max

from reviews.audit import export, seals
from reviews.audit.stored import verify_database
from reviews.audit.verify import verify
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand, progress, require_schema
from reviews.models import Event


def _metered(lines: Iterable[bytes]) -> Any:
    return progress("events", lines, Event.objects.aggregate(last=Max("pk"))["last"])


class Command(ConsoleCommand):
    help = "Exports and verifies the audit log."
    needs_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        exporting = actions.add_parser("export", help="Prints the log, sealed to the last event")
        exporting.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="Only jsonl can be verified")
        actions.add_parser("key", help="Prints the public key")
        actions.add_parser("seal", help="Prints one signed line to keep elsewhere, for `verify --seal`")
        verifying = actions.add_parser("verify", help="Exits with 0 only if the log is intact")
        verifying.add_argument("file", nargs="?", type=FileType("rb"), help="An export, or -. Default: the database")
        verifying.add_argument("--key", help="The public key that FILE must be signed with")
        verifying.add_argument(
            "--seal", type=FileType("rb"), help="A file from `hitl audit seal`, to expose a rollback"
        )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "key":
            self.stdout.write(seals.public_key())
        elif action == "verify":
            self._verify(options["file"], options["key"], options["seal"] and options["seal"].read())
        else:
            require_schema()
            seals.seal_all()
            closing = export.line(seals.closing(seals.latest()))
            # So that `| head` ends it quietly.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            if action == "seal":
                sys.stdout.buffer.write(closing)
            else:
                lines = export.csv_lines(Event.objects.all()) if options["format"] == "csv" else export.sealed_lines()
                sys.stdout.buffer.writelines(_metered(lines))

    def _verify(self, file: IO[bytes] | None, key: str | None, kept: bytes | None) -> None:
        if file:
            if key is None:
                raise Invalid("Give --key, with the public key that `hitl audit key` printed at the source.")
            summary = verify(progress("events", file), key, kept)
        else:
            if key not in (None, seals.public_key()):
                raise Invalid("--key is not this installation's key. Check HITL_SECRET_KEY.")
            require_schema()
            summary = verify_database(kept, _metered)
        self.stdout.write(
            f"Intact: {summary.events:,} events ({summary.erased:,} erased) under {summary.seals:,} seals, "
            f"as of {summary.ended_at}."
        )
