import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

DEMO_TAGS = {
    "tutor": "demo-tansy",
    "coach": "demo-barnaby",
    "patient-educator": "demo-odile",
    "support": "demo-fenwick",
    "sales": "demo-imogen",
}


def mark_demo_data(apps, schema_editor):
    """Earlier releases left no mark, so it is known by its tags and its conversations' ids."""
    stores = apps.get_model("memory", "Store").objects.filter(account__name="Default")
    for pal_id, tag in DEMO_TAGS.items():
        found = stores.filter(
            pal__public_id=pal_id,
            participant__tag=tag,
            conversations__public_id__startswith=f"demo-{pal_id}-",
        )
        apps.get_model("memory", "Pal").objects.filter(stores__in=found).update(is_demo=True)
        apps.get_model("memory", "Participant").objects.filter(stores__in=found).update(is_demo=True)


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0020_review"),
    ]

    operations = [
        migrations.AddField(
            model_name="pal",
            name="is_demo",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="is_demo",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.CreateModel(
            name="CallbackReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        blank=True,
                        choices=[("vapi", "Vapi"), ("retell", "Retell"), ("elevenlabs", "ElevenLabs")],
                        max_length=20,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[("taken", "Taken"), ("ignored", "Ignored"), ("refused", "Refused")],
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "pal",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="callback_receipts",
                        to="memory.pal",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("pal", "platform", "outcome"), name="one_receipt_per_outcome"
                    )
                ],
            },
        ),
        migrations.RunPython(mark_demo_data, migrations.RunPython.noop),
    ]
