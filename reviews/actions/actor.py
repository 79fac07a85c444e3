from dataclasses import dataclass, field
from typing import Any

from reviews.errors import Forbidden
from reviews.models import Token, User


@dataclass(frozen=True)
class Actor:
    name: str
    user: User | None = None
    """None for the console's own parts, which no role limits."""
    can_decide: bool = False
    via: dict[str, Any] = field(default_factory=dict)
    """The token, trigger or rule that acted. It goes into the data of each audit event."""

    @classmethod
    def of(cls, user: User) -> "Actor":
        return cls(user.username, user, user.can_decide)

    @classmethod
    def of_token(cls, token: Token) -> "Actor":
        user = token.user
        return cls(user.username, user, user.can_decide and token.can_decide, {"token": str(token.pk)})


def require_admin(actor: Actor) -> None:
    if actor.user and not actor.user.is_admin:
        raise Forbidden("Only an admin can do that.")


# No account name has a colon, so these cannot be impersonated.
WORKER = Actor("system:worker")
OPERATOR = Actor("system:command")
