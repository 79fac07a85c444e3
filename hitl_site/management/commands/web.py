import os
import socket
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from hitl_site import listening
from hitl_site.supervisor import end_with_supervisor
from reviews.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Serves the pages, the API, webhooks and sockets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listening.add_address_options(parser)
        parser.add_argument("--fd", type=int, help=SUPPRESS)

    def handle(self, *, host: str, port: int, fd: int | None, **options: Any) -> None:
        end_with_supervisor()
        listener = listening.listen(host, port) if fd is None else socket.socket(fileno=fd)
        if not os.environ.get("HITL_URL"):
            settings.SITE_URL = listening.address(listener)
            settings.CSRF_TRUSTED_ORIGINS = [settings.SITE_URL]
        from hitl_site import server  # Importing it installs Twisted's reactor, which no other command wants.

        server.run(listener)
