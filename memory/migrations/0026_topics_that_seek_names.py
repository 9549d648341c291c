from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0025_finding_people_and_audit_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="offlimitstopic",
            name="seeks_names",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
