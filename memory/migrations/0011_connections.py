import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0010_webhooks_and_holdout"),
    ]

    operations = [
        migrations.CreateModel(
            name="ToolUsage",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tool_usage",
                        serialize=False,
                        to="memory.conversation",
                    ),
                ),
                ("minute", models.DateTimeField()),
                ("calls", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Connection",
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
                        choices=[("vapi", "Vapi"), ("retell", "Retell"), ("elevenlabs", "ElevenLabs")],
                        max_length=20,
                    ),
                ),
                ("encrypted_secret", models.TextField()),
                ("set_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "pal",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connections",
                        to="memory.pal",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("pal", "platform"), name="one_connection_per_platform")
                ],
            },
        ),
        migrations.RunSQL(
            "ALTER TABLE memory_toolusage SET UNLOGGED", "ALTER TABLE memory_toolusage SET LOGGED"
        ),
    ]
