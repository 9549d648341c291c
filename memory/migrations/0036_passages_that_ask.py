from django.db import migrations, models

# Of the passages that are there already, those with a question mark.
MARK_QUESTIONS = """
UPDATE memory_passage SET asks = true FROM memory_turn turn
WHERE turn.id = turn_id AND substr(turn.text, "end", 1) = '?'
"""


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0035_readings_attempts_and_themes"),
    ]

    operations = [
        migrations.AddField(
            model_name="passage",
            name="asks",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunSQL(MARK_QUESTIONS, migrations.RunSQL.noop),
    ]
