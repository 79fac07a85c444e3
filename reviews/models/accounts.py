import hashlib
from datetime import timedelta
from functools import cached_property
from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.models import AbstractUser, Group
from django.contrib.postgres.expressions import ArraySubquery
from django.db import models
from django.db.models import F, OuterRef, Q
from django.db.models.functions import Now

from reviews.models.fields import new_id
from reviews.policy import DEFAULT_QUEUE
from reviews.prepared import Given, Query


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    SERVICE = "service"


class User(AbstractUser):
    """An account. Its role alone says what it may do; Django's permission flags and tables are unused."""

    role = models.TextField(choices=Role, default=Role.REVIEWER)
    wants_email = models.BooleanField(default=True, db_default=True)
    subject = models.TextField(null=True, blank=True, unique=True, help_text="Its single sign-on issuer and subject.")
    lapsed = models.BooleanField(
        default=False, db_default=False, help_text="Deactivated by single sign-on, which may therefore undo that."
    )
    is_superuser = None  # type: ignore[assignment]
    user_permissions = None  # type: ignore[assignment]

    class Meta:
        constraints = [models.CheckConstraint(name="user_role_is_known", condition=Q(role__in=Role.values))]

    def get_absolute_url(self) -> str:
        return f"/people/{self.pk}/"

    @property
    def can_log_in(self) -> bool:
        return self.is_active and bool(settings.OIDC if self.subject else self.has_usable_password())

    @property
    def has_two_factor(self) -> bool:
        return bool(Authenticator.objects.filter(user=self, type=Authenticator.Type.TOTP).exists())

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def sees_everything(self) -> bool:
        return self.role in (Role.ADMIN, Role.AUDITOR)

    is_staff = sees_everything

    @property
    def can_decide(self) -> bool:
        return self.role in (Role.ADMIN, Role.REVIEWER)

    @property
    def can_start(self) -> bool:
        return self.role != Role.AUDITOR

    @cached_property
    def queues(self) -> list[str]:
        named = self.named_queues if hasattr(self, "named_queues") else _named_queues(self.pk)
        return [DEFAULT_QUEUE, *sorted(set(named))]

    @property
    def sight(self) -> tuple[Any, ...]:
        """All that `visible_to` depends on."""
        return (self.pk, self.role, *(self.queues if self.role == Role.REVIEWER else ()))

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return self.is_admin or (self.sees_everything and ".view_" in perm)

    def has_module_perms(self, app_label: str) -> bool:
        return self.sees_everything


def _named_queues(user: Any) -> models.QuerySet[Any]:
    return Group.objects.filter(user=user, queues__isnull=False).values_list("queues", flat=True)


def with_queues(users: models.QuerySet[User]) -> models.QuerySet[User]:
    """So that `queues` needs no query of its own."""
    return users.annotate(named_queues=ArraySubquery(_named_queues(OuterRef("pk"))))


@Query
def _bearer() -> models.QuerySet[Any]:
    # Only a login shows that the provider still knows the person, so their tokens last no longer than a session.
    is_vouched_for = Q(subject=None) | Q(last_login__gt=Now() - timedelta(seconds=settings.SESSION_COOKIE_AGE))
    users = User.objects.filter(is_vouched_for, is_active=True, tokens__digest=Given(), tokens__revoked_at=None)
    return with_queues(users.only("username", "role", "is_active")).annotate(
        token_id=F("tokens__id"), token_decides=F("tokens__can_decide")
    )


class TokenQuerySet(models.QuerySet["Token"]):
    def presented(self, authorization: str) -> "Token | None":
        """The live token that an Authorization header carries."""
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            return None
        for user in _bearer(Token.digest_of(secret.strip())):
            return Token(id=user.token_id, user=user, can_decide=user.token_decides)
        return None


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.TextField(unique=True)
    hint = models.TextField(help_text="The token's first characters.")
    label = models.TextField(blank=True, db_default="", help_text="What it is for.")
    can_decide = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.hint}…"

    @staticmethod
    def digest_of(secret: str) -> str:
        # A token is 256 random bits, so a slow password hash would add nothing but delay.
        return hashlib.sha256(secret.encode()).hexdigest()
