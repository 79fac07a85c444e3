"""What `hitl trigger` and `hitl subscription` have in common."""

import json
from argparse import ArgumentParser
from datetime import timedelta
from typing import Any, ClassVar

from django.core.exceptions import ValidationError

from reviews.actions import endpoints
from reviews.actions.actor import OPERATOR
from reviews.errors import Invalid, NotFound
from reviews.management.base import ConsoleCommand

ACTIONS = {
    "rotate": "Prints a new secret. The old one also works until the overlap ends",
    "disable": "Turns it off",
    "enable": "Turns it on again",
    "remove": "Deletes it",
}


class EndpointCommand(ConsoleCommand):
    """Each action is the method of that name."""

    model: ClassVar[Any]
    listed: ClassVar[tuple[str, ...]]

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.actions = parser.add_subparsers(dest="action", required=True)
        self.actions.add_parser("list", help="Prints one line of JSON for each, without its secret")
        for name, help in ACTIONS.items():
            self.actions.add_parser(name, help=help).add_argument("name", metavar=self.model._meta.pk.name)
        self.actions.choices["rotate"].add_argument(
            "--overlap", type=float, default=24, metavar="HOURS", help="Default: 24. After a leak, use 0"
        )

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, action)(**options)

    def print(self, **fields: Any) -> None:
        self.stdout.write(json.dumps(fields, default=str))

    def find(self, name: str) -> Any:
        try:
            return self.model.objects.get(pk=name)
        except (self.model.DoesNotExist, ValidationError):
            noun = self.model._meta.model_name
            raise NotFound(f"There is no {noun} {name!r}. `hitl {noun} list` shows them.") from None

    def list(self, **options: Any) -> None:
        for fields in self.model.objects.order_by("pk").values(*self.listed, "enabled"):
            self.print(**fields)

    def rotate(self, name: str, overlap: float, **options: Any) -> None:
        if not 0 <= overlap <= 24 * 365:
            raise Invalid("Give a number of hours, from 0 to a year's.", field="--overlap")
        endpoint = self.find(name)
        secret = self.given_secret(endpoint, options)
        self.print(secret=endpoints.rotate(endpoint, overlap=timedelta(hours=overlap), secret=secret, actor=OPERATOR))

    def given_secret(self, endpoint: Any, options: dict[str, Any]) -> str | None:
        return None

    def disable(self, name: str, **options: Any) -> None:
        endpoints.switch(self.find(name), enabled=False, actor=OPERATOR)

    def enable(self, name: str, **options: Any) -> None:
        endpoints.switch(self.find(name), enabled=True, actor=OPERATOR)

    def remove(self, name: str, **options: Any) -> None:
        endpoints.remove(self.find(name), actor=OPERATOR)
