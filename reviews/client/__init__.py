"""A client of the HTTP API. Each method has an async form, whose name starts with `a`."""

from reviews.client.client import Client, ConsoleError
from reviews.client.types import Decision, Review, Thread

__all__ = ["Client", "ConsoleError", "Decision", "Review", "Thread"]
