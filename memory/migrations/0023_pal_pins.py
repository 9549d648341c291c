import django.db.models.deletion
from django.db import migrations, models

# Many paths rewrite a text, some in bulk, and a plain save() would write a stale time back.
NOTE_REWORDING = """
CREATE FUNCTION memory_note_rewording() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.reworded_at = CASE WHEN NEW.text <> OLD.text THEN clock_timestamp() ELSE OLD.reworded_at END;
    RETURN NEW;
END $$;
""" + "".join(
    f"""
CREATE TRIGGER note_rewording BEFORE UPDATE OF text, reworded_at ON {table}
    FOR EACH ROW EXECUTE FUNCTION memory_note_rewording();
"""
    for table in ("memory_pinnedmemory", "memory_profilefact", "memory_timelineevent")
)

# The audit log knows when a pin last changed, though not whether it was the text that did.
DATE_EARLIER_CHANGES = """
UPDATE memory_pinnedmemory pin SET reworded_at = (
    SELECT max(at) FROM memory_auditentry
    WHERE store_id = pin.store_id AND action = 'pin.changed' AND target_id = pin.id::text
) WHERE version > 1
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0022_merged_tags")]

    operations = [
        *(
            migrations.AddField(model, "reworded_at", models.DateTimeField(editable=False, null=True))
            for model in ("pinnedmemory", "profilefact", "timelineevent")
        ),
        migrations.AlterModelOptions(
            "pinnedmemory", {"ordering": ["pal_id", "author", "order", "created_at"]}
        ),
        migrations.AlterField(
            "pinnedmemory",
            "store",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="pins", to="memory.store"
            ),
        ),
        migrations.AddField(
            "pinnedmemory",
            "pal",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="pins", to="memory.pal"
            ),
        ),
        migrations.AddConstraint(
            "pinnedmemory",
            models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True),
                fields=("pal", "key"),
                name="one_pal_pin_per_key",
            ),
        ),
        migrations.AddConstraint(
            "pinnedmemory",
            models.CheckConstraint(
                condition=models.Q(store__isnull=False, pal=None)
                | models.Q(store=None, pal__isnull=False, author="developer"),
                name="pin_is_a_stores_or_a_pals",
            ),
        ),
        migrations.RunSQL([DATE_EARLIER_CHANGES], migrations.RunSQL.noop),
        migrations.RunSQL([NOTE_REWORDING], "DROP FUNCTION memory_note_rewording CASCADE"),
    ]
