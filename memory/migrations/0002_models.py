import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import pgvector.django.halfvec
from django.conf import settings
from django.db import migrations, models

import memory.models.audit
import memory.models.tenancy


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memory", "0001_vector_extension"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200, unique=True)),
                ("hash_key", models.CharField(default=memory.models.tenancy.new_hash_key, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("read", "Read"), ("runtime", "Runtime"), ("admin", "Admin")], max_length=10
                    ),
                ),
                (
                    "pal_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200), blank=True, null=True, size=None
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="keys", to="memory.account"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("store_id", models.UUIDField(null=True)),
                ("target_id", models.CharField(blank=True, max_length=40)),
                ("action", models.CharField(choices=memory.models.audit.audit_choices, max_length=40)),
                ("actor_kind", models.CharField(max_length=10)),
                ("actor_id", models.CharField(blank=True, max_length=40)),
                ("counts", models.JSONField(blank=True, default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="audit_entries",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit entries",
            },
        ),
        migrations.CreateModel(
            name="PinnedMemory",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", models.TextField()),
                (
                    "author",
                    models.CharField(
                        choices=[("developer", "Developer"), ("person", "Person")],
                        default="developer",
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=200)),
                ("hidden", models.BooleanField(default=False)),
                ("order", models.PositiveIntegerField(default=0)),
                ("version", models.PositiveIntegerField(default=1)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["author", "order", "created_at"],
            },
        ),
        migrations.CreateModel(
            name="KeyUsage",
            fields=[
                (
                    "key",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="usage",
                        serialize=False,
                        to="memory.apikey",
                    ),
                ),
                ("minute", models.DateTimeField()),
                ("requests", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="ErasedConversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erased_conversations",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("developer", "Developer"), ("support", "Support")],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="memory.account",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.CharField(max_length=200)),
                ("name", models.CharField(max_length=200)),
                (
                    "preset",
                    models.CharField(
                        choices=[
                            ("general", "general"),
                            ("tutor", "tutor"),
                            ("coach", "coach"),
                            ("patient_education", "patient_education"),
                            ("support", "support"),
                            ("sales", "sales"),
                            ("interviewer", "interviewer"),
                            ("companion", "companion"),
                        ],
                        default="general",
                        max_length=40,
                    ),
                ),
                ("overrides", models.JSONField(blank=True, default=dict)),
                (
                    "memory_mode",
                    models.CharField(
                        choices=[("on", "On"), ("opt_in", "Opt In"), ("off", "Off")],
                        default="on",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pals", to="memory.account"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("public_id", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("pending", "Pending"),
                            ("consolidated", "Consolidated"),
                            ("failed", "Failed"),
                            ("not_saved", "Not Saved"),
                        ],
                        default="active",
                        max_length=20,
                    ),
                ),
                (
                    "memory",
                    models.CharField(
                        choices=[("on", "On"), ("read_only", "Read Only"), ("off", "Off")],
                        default="on",
                        max_length=10,
                    ),
                ),
                ("sealed_because", models.CharField(blank=True, max_length=20)),
                ("timezone", models.CharField(blank=True, max_length=64)),
                ("started_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_activity_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("timed_out", models.BooleanField(default=False)),
                ("next_position", models.PositiveIntegerField(default=0)),
                ("turn_count", models.PositiveIntegerField(default=0)),
                ("learned_through", models.BigIntegerField(default=0)),
                ("summary_fixed", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="memory.account",
                    ),
                ),
                (
                    "pal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="memory.pal",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("tag", models.CharField(max_length=200)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("timezone", models.CharField(blank=True, max_length=64)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Store",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("group_tag", models.CharField(blank=True, max_length=200)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("paused", models.BooleanField(default=False)),
                ("consented_at", models.DateTimeField(blank=True, null=True)),
                ("consent_given_by", models.CharField(blank=True, max_length=200)),
                ("reset_at", models.DateTimeField(blank=True, null=True)),
                ("timezone", models.CharField(blank=True, max_length=64)),
                ("needs_upkeep", models.BooleanField(default=False)),
                ("last_conversation_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stores",
                        to="memory.account",
                    ),
                ),
                (
                    "pal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stores", to="memory.pal"
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stores",
                        to="memory.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProfileFact",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", models.TextField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("learned", "Learned"),
                            ("stated", "Stated"),
                            ("corrected", "Corrected"),
                            ("imported", "Imported"),
                        ],
                        default="learned",
                        max_length=10,
                    ),
                ),
                ("salience", models.FloatField(default=0.5)),
                ("confirmed_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("version", models.PositiveIntegerField(default=1)),
                ("section", models.CharField(max_length=40)),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("attribute", models.CharField(blank=True, max_length=200)),
                ("essential", models.BooleanField(default=False)),
                ("mentions", models.PositiveIntegerField(default=1)),
                ("valid_from", models.DateTimeField()),
                ("valid_until", models.DateTimeField(blank=True, null=True)),
                (
                    "ended",
                    models.CharField(
                        blank=True, choices=[("replaced", "Replaced"), ("retired", "Retired")], max_length=10
                    ),
                ),
                (
                    "contradicts",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="conflicts",
                        to="memory.pinnedmemory",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.conversation",
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="replaces",
                        to="memory.profilefact",
                    ),
                ),
                (
                    "contributor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.store",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="memory.store"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pinnedmemory",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="pins", to="memory.store"
            ),
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pauses", to="memory.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OffLimitsTopic",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("topic", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="topics", to="memory.store"
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="ForgetGuard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("signatures", models.JSONField()),
                ("spoken_in", models.UUIDField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="guards", to="memory.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_id", models.UUIDField(blank=True, null=True)),
                (
                    "way",
                    models.CharField(
                        choices=[
                            ("context", "Context"),
                            ("recall", "Recall"),
                            ("search", "Search"),
                            ("ask", "Ask"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "pin_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "fact_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "event_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "turn_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="memory.conversation",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="memory.store",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="groups",
            field=models.ManyToManyField(related_name="group_conversations", to="memory.store"),
        ),
        migrations.AddField(
            model_name="conversation",
            name="store",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to="memory.store",
            ),
        ),
        migrations.CreateModel(
            name="ConsolidationRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "job",
                    models.CharField(
                        choices=[("learn", "Learn"), ("screen", "Off-limits check")],
                        default="learn",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("bulk", models.BooleanField(default=False)),
                ("about", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("claim", models.UUIDField(blank=True, null=True)),
                ("learner", models.CharField(blank=True, max_length=200)),
                ("changes", models.JSONField(blank=True, default=dict)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("error_code", models.CharField(blank=True, max_length=40)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="memory.account",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="memory.conversation",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="memory.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TimelineEvent",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", models.TextField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("learned", "Learned"),
                            ("stated", "Stated"),
                            ("corrected", "Corrected"),
                            ("imported", "Imported"),
                        ],
                        default="learned",
                        max_length=10,
                    ),
                ),
                ("salience", models.FloatField(default=0.5)),
                ("confirmed_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("conversation", "Conversation"),
                            ("rollup", "Rollup"),
                            ("plan", "Plan"),
                            ("commitment", "Commitment"),
                            ("decision", "Decision"),
                            ("milestone", "Milestone"),
                            ("change", "Change"),
                            ("moment", "Moment"),
                            ("thread", "Thread"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "by",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant")], default="user", max_length=10
                    ),
                ),
                ("said_at", models.DateTimeField()),
                ("starts_on", models.DateField(blank=True, null=True)),
                ("ends_on", models.DateField(blank=True, null=True)),
                (
                    "follow_up",
                    models.CharField(
                        blank=True,
                        choices=[("waiting", "Waiting"), ("asked", "Asked"), ("resolved", "Resolved")],
                        max_length=10,
                    ),
                ),
                ("recurs_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "period",
                    models.CharField(
                        blank=True,
                        choices=[("week", "Week"), ("month", "Month"), ("year", "Year")],
                        max_length=10,
                    ),
                ),
                ("superseded", models.BooleanField(default=False)),
                (
                    "contributor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.store",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.conversation",
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="replaces",
                        to="memory.timelineevent",
                    ),
                ),
                (
                    "rolled_into",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="made_from",
                        to="memory.timelineevent",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="memory.store",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sentence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("salience", models.FloatField(default=0.5)),
                (
                    "rests_on",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="repeats",
                        to="memory.sentence",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sentences",
                        to="memory.store",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sentences",
                        to="memory.timelineevent",
                    ),
                ),
            ],
            options={
                "ordering": ["order"],
            },
        ),
        migrations.CreateModel(
            name="Offer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="memory.conversation",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="offers", to="memory.store"
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="memory.timelineevent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("order", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(choices=[("user", "User"), ("assistant", "Assistant")], max_length=10),
                ),
                ("text", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=32)),
                ("struck", models.JSONField(blank=True, default=list)),
                ("held", models.BooleanField(default=False)),
                ("expired", models.BooleanField(default=False)),
                ("said_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="memory.conversation",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="memory.store",
                    ),
                ),
            ],
            options={
                "ordering": ["order"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                (
                    "fact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="memory.profilefact",
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="memory.sentence",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="memory.store"
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="memory.timelineevent",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="memory.turn"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField(default=0)),
                ("end", models.PositiveIntegerField(default=0)),
                (
                    "terms",
                    django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), size=None),
                ),
                ("embedding", pgvector.django.halfvec.HalfVectorField(null=True)),
                ("embedder", models.CharField(blank=True, max_length=200)),
                (
                    "fact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.profilefact",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.store",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.timelineevent",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditReason",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reason",
                        serialize=False,
                        to="memory.auditentry",
                    ),
                ),
                ("text", models.CharField(max_length=500)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_reasons",
                        to="memory.store",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["account", "-at"], name="audit_by_account"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["store_id", "-at"], name="audit_by_store"),
        ),
        migrations.AddConstraint(
            model_name="erasedconversation",
            constraint=models.UniqueConstraint(fields=("account", "digest"), name="one_erasure_per_id"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("account", "user"), name="one_membership_per_user"),
        ),
        migrations.AddConstraint(
            model_name="pal",
            constraint=models.UniqueConstraint(fields=("account", "public_id"), name="one_pal_per_id"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("account", "tag"), name="one_participant_per_tag"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.CheckConstraint(
                condition=models.Q(("tag", ""), _negated=True), name="participant_has_a_tag"
            ),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(fields=["account", "-created_at"], name="stores_newest_first"),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(
                condition=models.Q(("needs_upkeep", True)), fields=["id"], name="stores_needing_upkeep"
            ),
        ),
        migrations.AddConstraint(
            model_name="store",
            constraint=models.UniqueConstraint(fields=("pal", "participant"), name="one_store_per_person"),
        ),
        migrations.AddConstraint(
            model_name="store",
            constraint=models.UniqueConstraint(
                condition=models.Q(("group_tag", ""), _negated=True),
                fields=("pal", "group_tag"),
                name="one_store_per_group",
            ),
        ),
        migrations.AddConstraint(
            model_name="store",
            constraint=models.CheckConstraint(
                condition=models.Q(("participant__isnull", True), ("group_tag", ""), _connector="XOR"),
                name="store_is_person_or_group",
            ),
        ),
        migrations.AddConstraint(
            model_name="profilefact",
            constraint=models.CheckConstraint(
                condition=models.Q(("ended", ""), ("valid_until__isnull", False), _connector="OR"),
                name="ended_fact_has_an_end",
            ),
        ),
        migrations.AddConstraint(
            model_name="profilefact",
            constraint=models.CheckConstraint(
                condition=models.Q(("replaced_by", models.F("id")), _negated=True),
                name="fact_does_not_replace_itself",
            ),
        ),
        migrations.AddConstraint(
            model_name="pinnedmemory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True),
                fields=("store", "key"),
                name="one_pin_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("store",), name="one_open_pause"
            ),
        ),
        migrations.AddConstraint(
            model_name="offlimitstopic",
            constraint=models.UniqueConstraint(
                models.F("store"), django.db.models.functions.text.Lower("topic"), name="one_topic_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["store", "-started_at"], name="conversations_newest_first"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["account", "received_at"], name="conversations_by_day"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["last_activity_at"], name="conversations_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                fields=("account", "public_id"), name="one_conversation_per_id"
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(fields=["account", "-created_at"], name="runs_newest_first"),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(
                condition=models.Q(("state", "pending")),
                fields=["account", "bulk", "due_at"],
                name="runs_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(
                condition=models.Q(("state", "pending")), fields=["store", "about"], name="runs_in_order"
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(
                condition=models.Q(("started_at__isnull", False)),
                fields=["account", "-started_at"],
                name="runs_started",
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(
                condition=models.Q(("state__in", ["running", "failed"])),
                fields=["due_at"],
                name="runs_to_revive",
            ),
        ),
        migrations.AddConstraint(
            model_name="consolidationrun",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")), fields=("store",), name="one_run_per_store"
            ),
        ),
        migrations.AddIndex(
            model_name="timelineevent",
            index=models.Index(fields=["store", "-said_at"], name="events_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="timelineevent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "conversation")),
                fields=("conversation",),
                name="one_summary_per_conversation",
            ),
        ),
        migrations.AddConstraint(
            model_name="timelineevent",
            constraint=models.CheckConstraint(
                condition=models.Q(("ends_on__gte", models.F("starts_on"))), name="event_ends_after_start"
            ),
        ),
        migrations.AddConstraint(
            model_name="offer",
            constraint=models.UniqueConstraint(fields=("event", "conversation"), name="one_offer_per_call"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("expired", False)), fields=["received_at"], name="turns_by_age"
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                fields=("conversation", "position"), name="one_turn_per_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.CheckConstraint(
                condition=models.Q(("fact__isnull", True), ("event__isnull", True), _connector="XOR"),
                name="source_backs_one_item",
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.CheckConstraint(
                condition=models.Q(("end__gt", models.F("start"))), name="source_is_not_empty"
            ),
        ),
    ]
