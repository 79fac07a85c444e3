from typing import TYPE_CHECKING, Self
from uuid import UUID

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Cast, Right
from django.utils import timezone

from reviews.models.accounts import Role, User
from reviews.models.fields import Document, Secret, new_id

if TYPE_CHECKING:
    from reviews.models.reviews import ReviewQuerySet


class ThreadStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    REJECTED = "rejected"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (ThreadStatus.QUEUED, ThreadStatus.RUNNING)
FINISHED = (ThreadStatus.COMPLETED, ThreadStatus.REJECTED, ThreadStatus.CANCELLED)
SHORT_ID = Right(Cast("id", models.TextField()), 8)
"""By which pages name a thread."""


def _reviews() -> "ReviewQuerySet":
    return apps.get_model("reviews", "Review").objects.all()  # type: ignore[no-any-return]


class ThreadQuerySet(models.QuerySet["Thread"]):
    def visible_to(self, user: User) -> Self:
        if user.sees_everything:
            return self.all()
        if user.role == Role.SERVICE:
            return self.filter(requester=user)
        # One subquery with an OR, since PostgreSQL would answer a simpler one by hashing every review.
        theirs = _reviews().visible_to(user).filter(Q(thread=OuterRef("pk")) | Q(root=OuterRef("pk")))
        return self.filter(Q(requester=user) | Exists(theirs))

    def with_short_id(self, text: str) -> Self:
        return self.alias(short_id=SHORT_ID).filter(short_id=text.lower())

    def matching(self, text: str, user: User) -> Self:
        """Those with this short id, key or pipeline, or else those with a review that has these words."""
        # One or the other, because with an OR PostgreSQL finds every match before it looks at the limit.
        for named in (self.with_short_id(text), self.filter(Q(key=text) | Q(pipeline=text))):
            if named.exists():
                return named
        return self.filter(pk__in=_reviews().visible_to(user).matching(text).values("thread"))

    def shown(self) -> Self:
        """Without the columns that only workers read."""
        return self.defer("private", "seed", "result", "resume_data")

    def light(self) -> Self:
        return self.shown().defer("input", "state", "traceback")


class Thread(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    key = models.TextField(null=True, blank=True)
    pipeline = models.TextField()
    status = models.TextField(choices=ThreadStatus, default=ThreadStatus.QUEUED)
    input = Document(null=True, help_text="Of the latest turn.")
    state = Document(null=True)
    next = Document(default=list)
    step = models.IntegerField(null=True)
    error = models.TextField(null=True)
    error_node = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    requester = models.ForeignKey(User, models.PROTECT, null=True, related_name="threads")
    requested_by = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    # What each call of the graph is given.
    private = Secret(null=True, help_text="The context and configurable.")
    breakpoints = Document(null=True, help_text="Those given at the start: node paths under before and after.")
    resume_data = Document(null=True)
    turn = models.IntegerField(default=1)

    # Starting twice.
    idempotency_key = models.TextField(null=True)
    request_digest = models.TextField(blank=True)

    # Running.
    job = models.BigIntegerField(null=True, help_text="The only job that may run this thread and report on it.")
    attempts = models.IntegerField(default=0, help_text="Runs in a row that began and never ended.")
    more_work = models.BooleanField(default=False, help_text="Work arrived during the current run.")

    # The end of its audit chain.
    chain_length = models.IntegerField(default=0)
    chain_head = models.TextField(blank=True)

    # Branches.
    has_branches = models.BooleanField(default=False)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="branches", db_index=False)
    ancestors = ArrayField(models.UUIDField(), default=list, help_text="From the root down.")
    route = Document(default=list, help_text="For each ancestor, the path of its Branches step and the branch's name.")
    slot = models.TextField(blank=True, help_text="The parent's task that waits for this branch.")
    position = models.IntegerField(default=0)
    seed = models.BinaryField(null=True, help_text="The input, with its Python types.")
    result = models.BinaryField(null=True, help_text="The output, with its Python types.")

    # Retention.
    prune_wanted = models.BooleanField(default=False)
    pruned_turn = models.IntegerField(default=0, help_text="The turn after which its checkpoints were last pruned.")
    erased_at = models.DateTimeField(null=True)

    objects = ThreadQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(name="thread_status_is_known", condition=Q(status__in=ThreadStatus.values)),
            models.UniqueConstraint(
                name="thread_key_is_unique", fields=["key", "requester"], condition=Q(key__isnull=False)
            ),
            models.UniqueConstraint(
                name="thread_starts_once", fields=["idempotency_key"], condition=Q(idempotency_key__isnull=False)
            ),
            models.UniqueConstraint(
                name="branch_starts_once", fields=["parent", "slot", "position"], condition=Q(parent__isnull=False)
            ),
        ]
        indexes = [
            models.Index(name="thread_by_status", fields=["status", "id"]),
            models.Index(name="thread_by_pipeline", fields=["pipeline", "id"]),
            models.Index(SHORT_ID, name="thread_by_short_id"),
            models.Index(name="thread_to_prune", fields=["id"], condition=Q(prune_wanted=True)),
        ]

    def __str__(self) -> str:
        return f"{self.pipeline} {self.branch_name or self.key or self.pk.hex[-8:]}"

    def get_absolute_url(self) -> str:
        return f"/threads/{self.pk}/"

    @property
    def root_id(self) -> UUID:
        return self.ancestors[0] if self.ancestors else self.pk

    @property
    def node_prefix(self) -> str:
        """How the paths of a branch's nodes begin."""
        return "".join(f"{name}/" for path, branch in self.route for name in (*path, branch) if name)

    @property
    def is_item(self) -> bool:
        """Whether this is a branch for one item of a list, and not a named one."""
        return bool(self.route) and self.route[-1][1] is None

    @property
    def branch_name(self) -> str | None:
        if not self.route:
            return None
        return f"item {self.position + 1}" if self.is_item else str(self.route[-1][1])

    def is_controlled_by(self, user: User) -> bool:
        """Whether the user may cancel this thread or give it a next turn."""
        return user.is_admin or (user.can_start and self.requester_id == user.pk)
