import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0008_store_list_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("refused", "Refused"),
                            ("stopped", "Stopped"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("format", models.CharField(blank=True, max_length=10)),
                ("total", models.PositiveIntegerField(blank=True, null=True)),
                ("counts", models.JSONField(blank=True, default=dict)),
                ("notes", models.JSONField(blank=True, default=dict)),
                ("cause", models.TextField(blank=True)),
                ("option", models.CharField(blank=True, max_length=20)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("alive_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="memory.account",
                    ),
                ),
                (
                    "pal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="memory.pal"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportReceipt",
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
                        related_name="import_receipts",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("part", models.PositiveIntegerField(default=0)),
                ("number", models.PositiveIntegerField()),
                ("unit", models.CharField(max_length=10)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("imported", "Imported"),
                            ("updated", "Updated"),
                            ("unchanged", "Unchanged"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("option", models.CharField(blank=True, max_length=20)),
                ("store_id", models.UUIDField(blank=True, null=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="memory.import",
                    ),
                ),
            ],
            options={
                "ordering": ["part", "number", "id"],
            },
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(fields=["account", "-created_at"], name="imports_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="importreceipt",
            constraint=models.UniqueConstraint(fields=("account", "digest"), name="one_receipt_per_item"),
        ),
        migrations.AddIndex(
            model_name="importrecord",
            index=models.Index(fields=["job", "part", "number"], name="import_records_in_order"),
        ),
    ]
