import json
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from reviews.actions.actor import OPERATOR
from reviews.actions.inputs import runnable_pipeline
from reviews.actions.pipelines import add_trigger
from reviews.engine.project import read_project
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Manages the signed webhooks that start pipelines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_subparsers(dest="action", required=True).add_parser("add", help="Prints its path and secret")
        add.add_argument("name")
        add.add_argument("--pipeline", required=True)
        add.add_argument("--scheme", choices=["standard"], default="standard")

    def handle(self, *, name: str, pipeline: str, **options: Any) -> None:
        # Before the first `hitl serve`, no worker has published the pipelines yet.
        if not (settings.GRAPHS_CONFIG.exists() and pipeline in read_project(settings.GRAPHS_CONFIG).graphs):
            runnable_pipeline(pipeline)
        trigger = add_trigger(name, pipeline, actor=OPERATOR)
        self.stdout.write(json.dumps({"path": trigger.path, "secret": trigger.secret}))
