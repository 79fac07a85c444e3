"""What the views share."""

from typing import Any

from django.http import HttpRequest

from reviews.models import User

PAGE_SIZE = 50


class Request(HttpRequest):
    """Of someone who is logged in."""

    user: User


def is_scripted(request: HttpRequest) -> bool:
    """Whether a page's script asked, which needs only the part that it will swap in."""
    return "X-Fragment" in request.headers


def parameter(request: HttpRequest, name: str) -> str:
    """From the address, in a form that PostgreSQL can take."""
    return request.GET.get(name, "").replace("\0", "").strip()


def first_page(rows: Any, size: int = PAGE_SIZE) -> tuple[list[Any], bool]:
    """The first rows, and whether there are more. It never counts them."""
    found = list(rows[: size + 1])
    return found[:size], len(found) > size
