import django.contrib.postgres.fields
from django.db import migrations, models

# "Don't ask" used to close the follow-up, and only the audit log tells that from one that was settled. A key's
# `follow_up: resolved` has the same entry and still means closed, so only the pages' buttons count.
RECOVER_DISMISSALS = """
WITH RECURSIVE dismissed AS (
    SELECT event.id, event.replaced_by_id
    FROM memory_auditentry entry
    JOIN memory_timelineevent event ON event.store_id = entry.store_id AND event.id::text = entry.target_id
    WHERE entry.action = 'follow_up.dismissed' AND entry.actor_kind IN ('person', 'member')
    UNION
    SELECT newer.id, newer.replaced_by_id
    FROM dismissed JOIN memory_timelineevent newer ON newer.id = dismissed.replaced_by_id
)
UPDATE memory_timelineevent
SET ask = false, follow_up = CASE follow_up WHEN 'resolved' THEN 'waiting' ELSE follow_up END
WHERE id IN (SELECT id FROM dismissed)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0014_group_approvals"),
    ]

    operations = [
        migrations.AddField(
            model_name="profilefact",
            name="correction_offer",
            field=models.JSONField(blank=True, db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="ask",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="corrected_from",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.DateField(), blank=True, db_default=[], default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="correction_offer",
            field=models.JSONField(blank=True, db_default={}, default=dict),
        ),
        migrations.RunSQL(RECOVER_DISMISSALS, migrations.RunSQL.noop),
    ]
