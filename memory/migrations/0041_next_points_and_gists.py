from django.db import migrations, models

TRACKED = models.Q(("kind__in", ["reading", "attempt", "theme"]))

LINK_POINTS = """
    UPDATE memory_timelineevent AS event SET next_at = point.next_at
    FROM (
        SELECT id,
            lead(happened_at) OVER (PARTITION BY store_id, kind, name ORDER BY happened_at, said_at, id)
        FROM memory_timelineevent
        WHERE kind IN ('reading', 'attempt') AND NOT superseded AND NOT marked_wrong
    ) AS point (id, next_at)
    WHERE event.id = point.id AND point.next_at IS NOT NULL"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0040_signs_of_vectors")]

    operations = [
        migrations.AddField(
            model_name="rejectedobservation",
            name="gist",
            field=models.CharField(blank=True, db_default="", default="", max_length=96),
        ),
        migrations.AddField(
            model_name="timelineevent", name="next_at", field=models.DateTimeField(blank=True, null=True)
        ),
        migrations.RemoveIndex(model_name="timelineevent", name="tracked"),
        migrations.AddIndex(
            model_name="timelineevent",
            index=models.Index(
                condition=TRACKED,
                fields=["store", "kind", "name", "happened_at", "said_at", "id"],
                name="tracked",
            ),
        ),
        migrations.AddIndex(
            model_name="timelineevent",
            index=models.Index(
                condition=TRACKED & models.Q(next_at=None), fields=["store", "kind"], name="latest_points"
            ),
        ),
        migrations.AddIndex(
            model_name="timelineevent",
            index=models.Index(
                condition=models.Q(next_at__isnull=False),
                fields=["store", "kind", "next_at"],
                name="earlier_points",
            ),
        ),
        migrations.RunSQL(LINK_POINTS, migrations.RunSQL.noop),
    ]
