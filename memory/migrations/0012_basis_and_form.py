import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0011_connections"),
    ]

    operations = [
        migrations.AddField(
            model_name="profilefact",
            name="basis",
            field=models.CharField(
                choices=[("said", "Said"), ("agreed", "Agreed"), ("observed", "Observed")],
                db_default="said",
                default="said",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="profilefact",
            name="confirmed_by",
            field=models.CharField(
                blank=True,
                choices=[("person", "Person"), ("developer", "Developer")],
                db_default="",
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="profilefact",
            name="form",
            field=models.CharField(
                choices=[("note", "Note"), ("quote", "Quote")],
                db_default="note",
                default="note",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="store",
            name="name_withheld",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="basis",
            field=models.CharField(
                choices=[("said", "Said"), ("agreed", "Agreed"), ("observed", "Observed")],
                db_default="said",
                default="said",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="confirmed_by",
            field=models.CharField(
                blank=True,
                choices=[("person", "Person"), ("developer", "Developer")],
                db_default="",
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="form",
            field=models.CharField(
                choices=[("note", "Note"), ("quote", "Quote")],
                db_default="note",
                default="note",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="RejectedObservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "digests",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=32), size=None
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rejections",
                        to="memory.store",
                    ),
                ),
            ],
        ),
        migrations.RunSQL(
            "UPDATE memory_store SET name_withheld = true WHERE reset_at IS NOT NULL", migrations.RunSQL.noop
        ),
    ]
