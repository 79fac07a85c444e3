import hashlib
from functools import cached_property
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models

from reviews.models.fields import new_id
from reviews.policy import DEFAULT_QUEUE


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    SERVICE = "service"


class User(AbstractUser):
    """An account. Its role alone says what it may do; Django's permission flags and tables are unused."""

    role = models.TextField(choices=Role, default=Role.REVIEWER)
    is_superuser = None  # type: ignore[assignment]
    user_permissions = None  # type: ignore[assignment]

    class Meta:
        constraints = [models.CheckConstraint(name="user_role_is_known", condition=models.Q(role__in=Role.values))]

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
        named = self.groups.filter(queues__isnull=False).values_list("queues", flat=True)
        return [DEFAULT_QUEUE, *named]

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return self.is_admin or (self.sees_everything and ".view_" in perm)

    def has_module_perms(self, app_label: str) -> bool:
        return self.sees_everything


class TokenQuerySet(models.QuerySet["Token"]):
    def presented(self, authorization: str) -> "Token | None":
        """The live token that an Authorization header carries."""
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            return None
        live = self.select_related("user").filter(revoked_at=None, user__is_active=True)
        return next(iter(live.filter(digest=Token.digest_of(secret.strip()))), None)


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.TextField(unique=True)
    hint = models.TextField(help_text="The token's first characters.")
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
