import django.contrib.auth.models
import django.contrib.auth.validators
import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import reviews.models.fields
import reviews.models.integrations


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField(help_text="Its place in its chain, from 1.")),
                ("type", models.TextField()),
                ("at", models.DateTimeField()),
                ("actor", models.TextField()),
                ("content_digest", models.TextField()),
                ("hash", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("pipeline", models.TextField(primary_key=True, serialize=False)),
                ("reason", models.TextField(blank=True)),
                ("by", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Pipeline",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("source", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("error", models.TextField(blank=True, help_text="Why the graph cannot run.")),
                ("traceback", models.TextField(blank=True)),
                ("input_schema", reviews.models.fields.Document(help_text="JSON Schema, for forms.", null=True)),
                (
                    "accepts",
                    reviews.models.fields.Document(
                        default=dict, help_text="What the graph itself checks of its input and context."
                    ),
                ),
                (
                    "nodes",
                    reviews.models.fields.Document(
                        default=list, help_text="The path of every node, those of subgraphs and branches included."
                    ),
                ),
                (
                    "edges",
                    reviews.models.fields.Document(
                        default=list, help_text="Between the top-level nodes: source, target, conditional and label."
                    ),
                ),
                ("published_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                ("version", models.IntegerField(primary_key=True, serialize=False)),
                ("text", models.TextField(blank=True)),
                ("by", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "policies",
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("repeated", "Repeated"),
                            ("ignored", "Ignored"),
                            ("refused", "Refused"),
                        ]
                    ),
                ),
                ("reason", models.TextField()),
                ("sender_id", models.TextField(blank=True, verbose_name="sender's id")),
                (
                    "fingerprint",
                    models.TextField(
                        help_text="By which a replay is known. Such a receipt is kept for good.", null=True
                    ),
                ),
            ],
            options={
                "verbose_name": "trigger delivery",
                "verbose_name_plural": "trigger deliveries",
            },
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
                ("previous", models.TextField(help_text="The hash of the seal before.")),
                ("events", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
                (
                    "hashes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        help_text="Of those events, so that a change can be pinned on one.",
                        size=None,
                    ),
                ),
                ("hash", models.TextField()),
                (
                    "key",
                    models.TextField(help_text="The public key. A verifier brings its own, and never trusts this one."),
                ),
                ("signature", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                ("secret", reviews.models.fields.Secret(default=reviews.models.integrations.new_secret)),
                ("old_secret", reviews.models.fields.Secret(blank=True, null=True)),
                ("old_secret_until", models.DateTimeField(blank=True, null=True)),
                ("enabled", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("id", models.UUIDField(default=reviews.models.fields.new_id, primary_key=True, serialize=False)),
                ("url", models.TextField()),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), help_text="Types, or a family such as review.*.", size=None
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Thread",
            fields=[
                ("id", models.UUIDField(default=reviews.models.fields.new_id, primary_key=True, serialize=False)),
                ("key", models.TextField(blank=True, null=True)),
                ("pipeline", models.TextField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("rejected", "Rejected"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                    ),
                ),
                ("input", reviews.models.fields.Document(help_text="Of the latest turn.", null=True)),
                ("state", reviews.models.fields.Document(null=True)),
                ("next", reviews.models.fields.Document(default=list)),
                ("step", models.IntegerField(null=True)),
                ("error", models.TextField(null=True)),
                ("error_node", models.TextField(blank=True)),
                ("traceback", models.TextField(blank=True)),
                ("requested_by", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("private", reviews.models.fields.Secret(help_text="The context and configurable.", null=True)),
                (
                    "breakpoints",
                    reviews.models.fields.Document(
                        help_text="Those given at the start: node paths under before and after.", null=True
                    ),
                ),
                ("resume_data", reviews.models.fields.Document(null=True)),
                ("turn", models.IntegerField(default=1)),
                ("idempotency_key", models.TextField(null=True)),
                ("request_digest", models.TextField(blank=True)),
                (
                    "job",
                    models.BigIntegerField(
                        help_text="The only job that may run this thread and report on it.", null=True
                    ),
                ),
                ("attempts", models.IntegerField(default=0, help_text="Runs in a row that began and never ended.")),
                ("more_work", models.BooleanField(default=False, help_text="Work arrived during the current run.")),
                ("chain_length", models.IntegerField(default=0)),
                ("chain_head", models.TextField(blank=True)),
                ("has_branches", models.BooleanField(default=False)),
                (
                    "ancestors",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, help_text="From the root down.", size=None
                    ),
                ),
                (
                    "route",
                    reviews.models.fields.Document(
                        default=list,
                        help_text="For each ancestor, the path of its Branches step and the branch's name.",
                    ),
                ),
                ("slot", models.TextField(blank=True, help_text="The parent's task that waits for this branch.")),
                ("position", models.IntegerField(default=0)),
                ("seed", models.BinaryField(help_text="The input, with its Python types.", null=True)),
                ("result", models.BinaryField(help_text="The output, with its Python types.", null=True)),
                ("prune_wanted", models.BooleanField(default=False)),
                (
                    "pruned_turn",
                    models.IntegerField(default=0, help_text="The turn after which its checkpoints were last pruned."),
                ),
                ("erased_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.UUIDField(default=reviews.models.fields.new_id, primary_key=True, serialize=False)),
                ("digest", models.TextField(unique=True)),
                ("hint", models.TextField(help_text="The token's first characters.")),
                ("label", models.TextField(blank=True, db_default="", help_text="What it is for.")),
                ("can_decide", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                ("secret", reviews.models.fields.Secret(default=reviews.models.integrations.new_secret)),
                ("old_secret", reviews.models.fields.Secret(blank=True, null=True)),
                ("old_secret_until", models.DateTimeField(blank=True, null=True)),
                ("enabled", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.SlugField(primary_key=True, serialize=False)),
                ("pipeline", models.TextField()),
                (
                    "scheme",
                    models.TextField(
                        choices=[("standard", "Standard Webhooks"), ("github", "GitHub"), ("bearer", "Bearer")],
                        default="standard",
                    ),
                ),
                ("when", models.TextField(blank=True, help_text="CEL: whether a delivery starts a thread.")),
                ("input", models.TextField(blank=True, help_text="CEL: the thread's input. Blank sends the body.")),
                ("context", models.TextField(blank=True, help_text="CEL: the thread's context.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.TextField(help_text="Its host and process id.", primary_key=True, serialize=False)),
                ("version", models.TextField()),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
                ("peak_memory", models.IntegerField(verbose_name="peak memory (MB)")),
                (
                    "runs",
                    reviews.models.fields.Document(default=list, help_text="How many runs fell into each bucket."),
                ),
                ("run_seconds", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "role",
                    models.TextField(
                        choices=[
                            ("admin", "Admin"),
                            ("reviewer", "Reviewer"),
                            ("auditor", "Auditor"),
                            ("service", "Service"),
                        ],
                        default="reviewer",
                    ),
                ),
                ("wants_email", models.BooleanField(db_default=True, default=True)),
                (
                    "subject",
                    models.TextField(
                        blank=True, help_text="Its single sign-on issuer and subject.", null=True, unique=True
                    ),
                ),
                (
                    "lapsed",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="Deactivated by single sign-on, which may therefore undo that.",
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
            ],
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="EventContent",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="reviews.event",
                    ),
                ),
                ("salt", models.TextField()),
                ("data", reviews.models.fields.Document()),
            ],
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.event",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest_of",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        db_default=[],
                        help_text="A notification's events.",
                        size=None,
                    ),
                ),
                ("channel", models.TextField(db_default="webhook", help_text="Names the function that sends it.")),
                ("address", models.TextField(help_text="For a webhook, the subscription's id.")),
                (
                    "status",
                    models.TextField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        db_default="pending",
                    ),
                ),
                ("attempts", models.IntegerField(db_default=0, help_text="Since it was queued or last redelivered.")),
                (
                    "due_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), null=True, verbose_name="next attempt"
                    ),
                ),
                ("leased_until", models.DateTimeField(help_text="Until then, a worker may be sending it.", null=True)),
                (
                    "log",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), db_default=[], size=None),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="deliveries",
                        to="reviews.event",
                    ),
                ),
            ],
            options={
                "verbose_name": "outbound delivery",
                "verbose_name_plural": "outbound deliveries",
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("groups", models.ManyToManyField(related_name="queues", to="auth.group")),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.UUIDField(default=reviews.models.fields.new_id, primary_key=True, serialize=False)),
                ("pipeline", models.TextField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("open", "Open"),
                            ("decided", "Decided"),
                            ("applied", "Applied"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(help_text="When it stopped being open.", null=True)),
                ("node", models.TextField()),
                ("format", models.TextField()),
                ("title", models.TextField()),
                ("payload", reviews.models.fields.Document(null=True)),
                (
                    "declared",
                    reviews.models.fields.Document(
                        help_text="The schema that the graph gave for the answer.", null=True
                    ),
                ),
                ("digest", models.TextField()),
                ("words", reviews.models.fields.Words(default="")),
                ("note", models.TextField(blank=True, help_text="Why the question is asked again.")),
                (
                    "repeats",
                    reviews.models.fields.Document(
                        default=list, help_text="Earlier reviews whose code runs again when this one is answered."
                    ),
                ),
                ("queue", models.TextField(default="default")),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "low"), (1, "normal"), (2, "high"), (3, "urgent")], default=1
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("reminded", models.BooleanField(default=False, help_text="Its due time has been acted on.")),
                ("approvals_needed", models.SmallIntegerField(default=1)),
                ("approvals_given", models.SmallIntegerField(default=0)),
                ("stored_terms", reviews.models.fields.Document(null=True)),
                ("claimed_until", models.DateTimeField(null=True)),
                ("slot", models.TextField(help_text="The checkpoints, tasks and tool call that lead to the question.")),
                ("position", models.IntegerField(default=0, help_text="Among the questions of its slot.")),
                ("binding", models.BooleanField(default=True, help_text="The graph may still come to this question.")),
                (
                    "reply",
                    reviews.models.fields.Document(
                        help_text="The value for the graph, and the digest that its question must have.", null=True
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replaced_by",
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="event",
            name="review",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="events",
                to="reviews.review",
            ),
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(default=reviews.models.fields.new_id, primary_key=True, serialize=False)),
                ("by", models.TextField()),
                (
                    "verdict",
                    models.TextField(choices=[("approve", "Approve"), ("reject", "Reject"), ("answer", "Answer")]),
                ),
                ("value", reviews.models.fields.Document(null=True)),
                ("comment", models.TextField(blank=True)),
                ("ignore", reviews.models.fields.Document(default=list)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agreement",
                    models.TextField(blank=True, help_text="The same for decisions that send the same answer."),
                ),
                (
                    "counts",
                    models.BooleanField(default=False, help_text="Towards the approvals that its review needs."),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="reviews.review"
                    ),
                ),
            ],
            options={
                "ordering": ["at"],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="seal",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'The audit log is append-only: % refused', TG_OP;",
                    hash="dcaf99339ad28fab3d03b699ff0c34c025b16699",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_3d060",
                    table="reviews_seal",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="thread",
            name="parent",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="branches",
                to="reviews.thread",
            ),
        ),
        migrations.AddField(
            model_name="thread",
            name="requester",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="threads",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="root",
            field=models.ForeignKey(
                db_constraint=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.thread"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="thread",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="reviews", to="reviews.thread"
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="thread",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.thread"
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="thread",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="events",
                to="reviews.thread",
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="trigger",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="receipts", to="reviews.trigger"
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["admin", "reviewer", "auditor", "service"])), name="user_role_is_known"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="eventcontent",
            trigger=pgtrigger.compiler.Trigger(
                name="never_rewritten",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'The audit log is append-only: % refused', TG_OP;",
                    hash="59fcb13f6cde3ac9fe7f587a15ad940864f4675a",
                    level="STATEMENT",
                    operation="UPDATE OR TRUNCATE",
                    pgid="pgtrigger_never_rewritten_e6766",
                    table="reviews_eventcontent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="eventcontent",
            trigger=pgtrigger.compiler.Trigger(
                name="only_erased",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\nIF NOT EXISTS (SELECT FROM reviews_event e JOIN reviews_thread t ON t.id = e.thread_id\n               WHERE e.id = OLD.event_id AND t.erased_at IS NOT NULL AND e.type <> 'thread.erased') THEN\n    RAISE EXCEPTION 'The audit log is append-only: DELETE refused';\nEND IF;\nRETURN OLD;\n",
                    hash="0ef5571f871bdcd8edc10573e3f9ac85f1add0eb",
                    operation="DELETE",
                    pgid="pgtrigger_only_erased_2bc89",
                    table="reviews_eventcontent",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["channel", "address", "due_at"], name="delivery_due"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(condition=models.Q(("status", "failed")), fields=["id"], name="delivery_failed"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("counts", True)), fields=("review", "user"), name="one_vote_each"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["status", "id"], name="thread_by_status"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["pipeline", "id"], name="thread_by_pipeline"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(condition=models.Q(("prune_wanted", True)), fields=["id"], name="thread_to_prune"),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["queued", "running", "paused", "completed", "rejected", "failed", "cancelled"])
                ),
                name="thread_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key__isnull", False)), fields=("key", "requester"), name="thread_key_is_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key__isnull", False)),
                fields=("idempotency_key",),
                name="thread_starts_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(
                condition=models.Q(("parent__isnull", False)),
                fields=("parent", "slot", "position"),
                name="branch_starts_once",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(condition=models.Q(("status", "open")), fields=["-priority", "id"], name="review_inbox"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["status", "id"], name="review_by_status"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)), fields=["closed_at"], name="review_by_closing"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("status", "open")), fields=["due_at"], name="review_due"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False), ("status", "open")),
                fields=["expires_at"],
                name="review_expiry",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=django.contrib.postgres.indexes.GinIndex(fields=["words"], name="review_words"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["open", "decided", "applied", "withdrawn"])),
                name="review_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("binding", True)),
                fields=("thread", "slot", "position"),
                name="question_is_asked_once",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("review__isnull", False)), fields=["review"], name="event_by_review"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["type", "id"], name="event_by_type"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor", "system:worker"), _negated=True),
                fields=["actor", "id"],
                name="event_by_person",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at"], name="event_by_time"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                fields=("thread", "number"), name="chain_never_forks", nulls_distinct=False
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="event",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'The audit log is append-only: % refused', TG_OP;",
                    hash="1a6d2815615f10ed92ff918d74b25e8255da52fa",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_18da2",
                    table="reviews_event",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["fingerprint"], name="receipt_by_fingerprint"),
        ),
    ]
