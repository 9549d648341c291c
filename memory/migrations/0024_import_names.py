from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0023_pal_pins")]

    operations = [
        migrations.AddField(
            model_name="import",
            name="encrypted_name",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="import",
            name="actor_kind",
            field=models.CharField(blank=True, db_default="", default="", max_length=10),
        ),
        migrations.AddField(
            model_name="import",
            name="actor_id",
            field=models.CharField(blank=True, db_default="", default="", max_length=40),
        ),
        migrations.AddIndex(
            model_name="importrecord",
            index=models.Index(fields=["store_id"], name="import_records_by_store"),
        ),
    ]
