from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0004_passage_layout"),
    ]

    operations = [
        migrations.AddField(
            model_name="offlimitstopic",
            name="checked",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="source",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
    ]
