from argparse import ArgumentParser
from typing import Any

from reviews.actions.actor import OPERATOR
from reviews.actions.endpoints import add_subscription
from reviews.management.endpoints import EndpointCommand
from reviews.models import Subscription


class Command(EndpointCommand):
    help = "Manages the signed webhooks that tell other systems of reviews and threads."
    model = Subscription
    listed = ("id", "url", "events")

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = self.actions.add_parser("add", help="Prints its id and secret")
        add.add_argument("url")
        add.add_argument(
            "--event", action="append", metavar="TYPE", help="May be repeated. Default: review.* and thread.*"
        )

    def add(self, url: str, event: list[str] | None, **options: Any) -> None:
        subscription = add_subscription(url, event or [], actor=OPERATOR)
        self.print(id=subscription.pk, secret=subscription.secret)
