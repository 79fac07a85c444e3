from argparse import ArgumentParser
from typing import Any

from reviews.actions.actor import OPERATOR
from reviews.actions.endpoints import add_subscription
from reviews.management.endpoints import EndpointCommand
from reviews.management.pipelines import check_pipeline
from reviews.models import Subscription


class Command(EndpointCommand):
    help = "Manages the signed webhooks that tell other systems of reviews and threads."
    model = Subscription
    listed = ("id", "url", "events", "pipelines")

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = self.actions.add_parser("add", help="Prints its id and secret")
        add.add_argument("url")
        add.add_argument(
            "--event", action="append", metavar="TYPE", help="May be repeated. Default: review.* and thread.*"
        )
        add.add_argument("--pipeline", action="append", default=[], help="May be repeated. Default: all of them")

    def add(self, url: str, event: list[str] | None, pipeline: list[str], **options: Any) -> None:
        for name in pipeline:
            check_pipeline(name)
        subscription = add_subscription(url, event or [], pipelines=pipeline, actor=OPERATOR)
        self.print(id=subscription.pk, secret=subscription.secret)
