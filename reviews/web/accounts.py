from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from reviews.actions.change import changing
from reviews.live import notices


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page that follows already shows that one has logged in or out."""

    def logout(self, request: HttpRequest) -> None:
        super().logout(request)
        with changing() as change:
            change.notices.append(notices.of_access())
