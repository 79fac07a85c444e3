from argparse import ArgumentParser
from typing import Any

from reviews.actions import policies
from reviews.actions.actor import OPERATOR
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Holds a pipeline, so that nothing of it runs, or releases it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["hold", "release"])
        parser.add_argument("name")
        parser.add_argument("--reason", default="", help="Shown on every page that the hold concerns")

    def handle(self, *, action: str, name: str, reason: str, **options: Any) -> None:
        if action == "hold":
            policies.hold(name, actor=OPERATOR, reason=reason)
            self.stdout.write(f"{name} is on hold. Its starts and decisions are stored, and run when it is released.")
        else:
            policies.release(name, actor=OPERATOR)
            self.stdout.write(f"{name} runs again.")
