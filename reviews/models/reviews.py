import dataclasses
from datetime import timedelta
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import Group
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviews import policy
from reviews.errors import NotFound
from reviews.formats import FORMATS, Format
from reviews.models.accounts import Role, User
from reviews.models.fields import Document, Words, new_id
from reviews.models.threads import Thread
from reviews.policy import DEFAULT_QUEUE
from reviews.prepared import Given, Query


class ReviewStatus(models.TextChoices):
    OPEN = "open"
    DECIDED = "decided"
    APPLIED = "applied"
    WITHDRAWN = "withdrawn"


class Verdict(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"
    ANSWER = "answer"


class Priority(models.IntegerChoices):
    LOW = 0, "low"
    NORMAL = 1, "normal"
    HIGH = 2, "high"
    URGENT = 3, "urgent"


class Queue(models.Model):
    """Only members of its groups see its reviews. The default queue has no row, and is open to every reviewer."""

    name = models.TextField(primary_key=True)
    groups = models.ManyToManyField(Group, related_name="queues")

    def __str__(self) -> str:
        return self.name


class ReviewQuerySet(models.QuerySet["Review"]):
    def visible_to(self, user: User) -> Self:
        if user.sees_everything:
            return self.all()
        if user.role == Role.SERVICE:
            return self.filter(thread__requester=user)
        return self.filter(queue__in=user.queues)

    def open(self) -> Self:
        return self.filter(status=ReviewStatus.OPEN)

    def within(self, thread: Thread) -> Self:
        """Those of a thread and of its branches, at any depth."""
        family = self.filter(root=thread.root_id)
        return family.filter(Q(thread=thread) | Q(thread__ancestors__contains=[thread.pk])) if thread.route else family

    def matching(self, text: str) -> Self:
        return self.filter(words__matches=text)

    def light(self) -> Self:
        """Without the columns whose size the graph chooses."""
        return self.defer("payload", "declared", "reply")


class ReviewManager(models.Manager.from_queryset(ReviewQuerySet)):  # type: ignore[misc]
    def get_queryset(self) -> ReviewQuerySet:
        return super().get_queryset().defer("words")  # type: ignore[no-any-return]


class Review(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="reviews")
    root = models.ForeignKey(Thread, models.PROTECT, related_name="+", db_constraint=False)
    pipeline = models.TextField()
    status = models.TextField(choices=ReviewStatus, default=ReviewStatus.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, help_text="When it stopped being open.")

    # What is shown. None of it ever changes: a changed question is a new review.
    node = models.TextField()
    format = models.TextField()
    title = models.TextField()
    payload = Document(null=True)
    declared = Document(null=True, help_text="The schema that the graph gave for the answer.")
    digest = models.TextField()
    words = Words(default="")
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    note = models.TextField(blank=True, help_text="Why the question is asked again.")
    repeats = Document(default=list, help_text="Earlier reviews whose code runs again when this one is answered.")

    # Who decides, and by when.
    queue = models.TextField(default=DEFAULT_QUEUE)
    priority = models.SmallIntegerField(choices=Priority, default=Priority.NORMAL)
    due_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    reminded = models.BooleanField(default=False, help_text="Its due time has been acted on.")
    approvals_needed = models.SmallIntegerField(default=1)
    approvals_given = models.SmallIntegerField(default=0)
    stored_terms = Document(null=True)
    claimed_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    claimed_until = models.DateTimeField(null=True)

    # Its place in the graph, and what the graph receives there.
    slot = models.TextField(help_text="The checkpoints, tasks and tool call that lead to the question.")
    position = models.IntegerField(default=0, help_text="Among the questions of its slot.")
    binding = models.BooleanField(default=True, help_text="The graph may still come to this question.")
    reply = Document(null=True, help_text="The value for the graph, and the digest that its question must have.")

    objects = ReviewManager()

    TERMS_FIELDS = ("stored_terms", "queue", "priority", "approvals_needed", "due_at", "expires_at")
    rules: policy.Rules

    class Meta:
        constraints = [
            models.CheckConstraint(name="review_status_is_known", condition=Q(status__in=ReviewStatus.values)),
            models.UniqueConstraint(
                name="question_is_asked_once", fields=["thread", "slot", "position"], condition=Q(binding=True)
            ),
        ]
        indexes = [
            models.Index(name="review_inbox", fields=["-priority", "id"], condition=Q(status="open")),
            # With their times, so that the insights can count the backlog without reading it.
            *(
                models.Index(
                    name=f"review_inbox_by_{group}",
                    fields=[group, "-priority", "id"],
                    include=["created_at", "due_at"],
                    condition=Q(status="open"),
                )
                for group in ("pipeline", "queue", "format")
            ),
            models.Index(name="review_claims", fields=["claimed_by"], condition=Q(claimed_by__isnull=False)),
            models.Index(name="review_by_status", fields=["status", "id"]),
            models.Index(name="review_by_closing", fields=["closed_at"], condition=Q(closed_at__isnull=False)),
            models.Index(name="review_due", fields=["due_at"], condition=Q(status="open", due_at__isnull=False)),
            models.Index(
                name="review_expiry", fields=["expires_at"], condition=Q(status="open", expires_at__isnull=False)
            ),
            GinIndex(name="review_words", fields=["words"]),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/reviews/{self.pk}/"

    @cached_property
    def pause(self) -> Format:
        return FORMATS[self.format](self.payload, self.declared, self.node, self.terms.replies)

    @cached_property
    def terms(self) -> policy.Terms:
        return policy.Terms(**self.stored_terms or {})

    def set_terms(self, terms: policy.Terms) -> None:
        self.terms, self.stored_terms = terms, dataclasses.asdict(terms)
        self.queue, self.approvals_needed = terms.queue, max(terms.approvals, sum(terms.needs.values()))
        self.priority = policy.PRIORITIES.index(terms.priority)
        self.due_at, self.expires_at = (
            self.created_at + timedelta(seconds=seconds) if seconds else None for seconds in (terms.due, terms.expire)
        )
        self.pause.replies = terms.replies

    @property
    def rule_reference(self) -> dict[str, Any]:
        """For the audit log."""
        return {"rule": self.terms.rule, "policy_version": self.terms.policy_version} if self.stored_terms else {}

    @property
    def kind(self) -> str:
        return FORMATS[self.format].kind

    @property
    def is_open(self) -> bool:
        return self.status == ReviewStatus.OPEN

    @property
    def may_have_decisions(self) -> bool:
        """It saves a query. An edit that calls for another queue's approval stands, though it does not count."""
        return not self.is_open or self.approvals_given > 0 or self.approvals_needed > 1 or bool(self.terms.needs)

    @property
    def is_claimed(self) -> bool:
        return self.is_open and self.claimed_until is not None and self.claimed_until > timezone.now()


@Query
def _review(user: User | None = None) -> models.QuerySet[Review]:
    return (Review.objects.visible_to(user) if user else Review.objects.all()).filter(pk=Given())  # type: ignore[no-any-return]


def load_review(id: UUID, user: User | None) -> Review:
    for review in _review(id, user):
        return review
    raise NotFound("There is no such review.")


class Decision(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    review = models.ForeignKey(Review, models.PROTECT, related_name="decisions")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="decisions")
    by = models.TextField()
    verdict = models.TextField(choices=Verdict)
    value = Document(null=True)
    comment = models.TextField(blank=True)
    ignore = Document(default=list)
    at = models.DateTimeField(default=timezone.now)
    agreement = models.TextField(blank=True, help_text="The same for decisions that send the same answer.")
    counts = models.BooleanField(default=False, help_text="Towards the approvals that its review needs.")

    class Meta:
        ordering = ["at"]
        constraints = [
            models.UniqueConstraint(name="one_vote_each", fields=["review", "user"], condition=Q(counts=True))
        ]

    def __str__(self) -> str:
        return f"{self.by}: {self.verdict}"
