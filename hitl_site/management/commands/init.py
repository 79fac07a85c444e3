import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from hitl_site import starter
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand

FILES = ("graph.py", "langgraph.json")


class Command(ConsoleCommand):
    help = "Writes a starter project: one graph, and its langgraph.json."
    needs_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="Default: the current one")

    def handle(self, *, folder: Path, **options: Any) -> None:
        for name in FILES:
            if (folder / name).exists():
                raise Invalid(f"{folder / name} exists, so nothing was written. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            shutil.copyfile(Path(starter.__file__).with_name(name), folder / name)
        self.stdout.write(
            f"Wrote {' and '.join(FILES)} in {folder.absolute()}. There, run:\n\n"
            "  hitl adduser NAME --role admin\n"
            "  hitl serve"
        )
