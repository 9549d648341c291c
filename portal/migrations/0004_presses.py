from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0003_center"),
    ]

    operations = [
        migrations.CreateModel(
            name="Press",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("browser_digest", models.CharField(db_index=True, max_length=64)),
                ("answer", models.BinaryField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "verbose_name_plural": "presses",
            },
        ),
    ]
