import re
from argparse import ArgumentParser
from typing import Any

from reviews.actions.actor import OPERATOR
from reviews.actions.endpoints import save_trigger
from reviews.errors import Invalid
from reviews.management.accounts import read_line
from reviews.management.endpoints import EndpointCommand
from reviews.management.pipelines import check_pipeline
from reviews.models import Scheme, Trigger

FIELDS = ("pipeline", "scheme", *Trigger.EXPRESSIONS)
STANDARD_SECRET = re.compile(r"(whsec_)?([A-Za-z0-9+/]{4}){6,}([A-Za-z0-9+/]{2,3}={0,2})?")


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
            action.add_argument(
                "--requested-by", metavar="CEL", help="The account that may not approve its own request"
            )
        for name in ("add", "rotate"):
            self.actions.choices[name].add_argument(
                "--secret-stdin", action="store_true", help="Read a secret that the sender made from standard input"
            )

    def given_secret(self, endpoint: Trigger, options: dict[str, Any]) -> str | None:
        if not options["secret_stdin"]:
            return None
        secret = read_line().strip()
        if len(secret) < 16 or not secret.isascii() or not secret.isprintable():
            raise Invalid("A secret needs at least 16 characters, all of them plain ASCII.", field="--secret-stdin")
        if endpoint.scheme == Scheme.STANDARD and not STANDARD_SECRET.fullmatch(secret):
            raise Invalid("A Standard Webhooks secret is whsec_ and then base64.", field="--secret-stdin")
        return secret

    def add(self, name: str, **options: Any) -> None:
        trigger = Trigger(name=name, scheme=options["scheme"])
        trigger.secret = self.given_secret(trigger, options) or trigger.secret
        _save(trigger, options)
        self.print(path=trigger.path, secret=trigger.secret)

    def change(self, name: str, **options: Any) -> None:
        _save(self.find(name), options)


def _save(trigger: Trigger, options: dict[str, Any]) -> Trigger:
    if options["pipeline"] is not None:
        check_pipeline(options["pipeline"])
    return save_trigger(
        trigger, actor=OPERATOR, **{name: options[name] for name in FIELDS if options[name] is not None}
    )
