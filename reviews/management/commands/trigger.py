from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from reviews.actions.actor import OPERATOR
from reviews.actions.endpoints import save_trigger
from reviews.actions.inputs import runnable_pipeline
from reviews.engine.project import read_project
from reviews.management.endpoints import EndpointCommand
from reviews.models import Scheme, Trigger

FIELDS = ("pipeline", "scheme", *Trigger.EXPRESSIONS)


class Command(EndpointCommand):
    help = "Manages the signed webhooks that start pipelines."
    model = Trigger
    listed = ("name", *FIELDS)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        for name, help in {"add": "Prints its path and secret", "change": "Sets the options given"}.items():
            action = self.actions.add_parser(name, help=help, description="The expressions see `body` and `headers`.")
            action.add_argument("name")
            action.add_argument("--pipeline", required=name == "add")
            action.add_argument("--scheme", choices=Scheme.values, default="standard" if name == "add" else None)
            action.add_argument("--when", metavar="CEL", help="Whether a delivery starts a thread. Default: true")
            action.add_argument("--input", metavar="CEL", help="The thread's input. Default: body")
            action.add_argument("--context", metavar="CEL", help="The thread's context. Default: none")

    def add(self, name: str, **options: Any) -> None:
        trigger = _save(Trigger(name=name), options)
        self.print(path=trigger.path, secret=trigger.secret)

    def change(self, name: str, **options: Any) -> None:
        _save(self.find(name), options)


def _save(trigger: Trigger, options: dict[str, Any]) -> Trigger:
    pipeline, config = options["pipeline"], settings.GRAPHS_CONFIG
    # Before the first `hitl serve`, no worker has published the pipelines yet.
    if pipeline is not None and not (config.exists() and pipeline in read_project(config).graphs):
        runnable_pipeline(pipeline)
    return save_trigger(
        trigger, actor=OPERATOR, **{name: options[name] for name in FIELDS if options[name] is not None}
    )
