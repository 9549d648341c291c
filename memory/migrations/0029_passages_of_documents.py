import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0028_listing_and_metadata"),
    ]

    operations = [
        migrations.CreateModel(
            name="Segment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("live", models.BooleanField(default=False)),
                ("size", models.PositiveSmallIntegerField()),
                ("embedder", models.CharField(blank=True, max_length=200)),
                ("dimensions", models.PositiveSmallIntegerField(default=0)),
                ("centroid", pgvector.django.halfvec.HalfVectorField(dimensions=384, null=True)),
                ("signs", models.BinaryField(default=b"")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="memory.account",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="memory.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DocumentPassage",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("digest", models.UUIDField()),
                ("text", models.TextField()),
                ("heading", models.TextField(blank=True)),
                ("page", models.PositiveIntegerField(null=True)),
                ("url", models.TextField(blank=True)),
                ("vectors", models.BinaryField(default=b"")),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.document",
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.segment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "term",
                        "segment",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("term", models.IntegerField()),
                ("entries", models.BinaryField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="postings",
                        to="memory.segment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DocumentDelivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.UUIDField()),
                ("way", models.CharField(choices=[("recall", "Recall"), ("tool", "Tool")], max_length=10)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="document_deliveries",
                        to="memory.conversation",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="memory.document",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "document deliveries",
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="document_ids",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.UUIDField(), blank=True, db_default=[], default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="document_retrieval_strategy",
            field=models.CharField(
                blank=True,
                choices=[("speed", "Speed"), ("balanced", "Balanced"), ("quality", "Quality")],
                db_default="",
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="document_tags",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=200),
                blank=True,
                db_default=[],
                default=list,
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="pal",
            name="document_ids",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.UUIDField(), blank=True, db_default=[], default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="pal",
            name="document_retrieval_strategy",
            field=models.CharField(
                blank=True,
                choices=[("speed", "Speed"), ("balanced", "Balanced"), ("quality", "Quality")],
                db_default="",
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="pal",
            name="document_tags",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=200),
                blank=True,
                db_default=[],
                default=list,
                size=None,
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("document_ids", []), _negated=True),
                fields=["document_ids"],
                name="conversations_by_document",
            ),
        ),
        migrations.AddConstraint(
            model_name="documentdelivery",
            constraint=models.UniqueConstraint(
                fields=("conversation", "digest"), name="one_delivery_per_passage"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                condition=models.Q(("live", True)), fields=["account"], name="segments_served"
            ),
        ),
        migrations.AddIndex(
            model_name="documentpassage",
            index=models.Index(fields=["document", "digest"], name="passages_by_digest"),
        ),
        # A search then reads postings from the index alone, and vectors from their own rows.
        migrations.RunSQL(
            """
            ALTER TABLE memory_posting DROP CONSTRAINT memory_posting_pkey,
                ADD PRIMARY KEY (account_id, term, segment_id) INCLUDE (entries);
            ALTER TABLE memory_segment SET (toast_tuple_target = 8160);
            ALTER TABLE memory_documentpassage SET (toast_tuple_target = 8160);
            """,
            migrations.RunSQL.noop,
        ),
    ]
