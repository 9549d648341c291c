from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("config", "0002_installation"),
    ]

    operations = [
        migrations.AddField(
            model_name="installation",
            name="served_at",
            field=models.CharField(blank=True, db_default="", default="", max_length=300),
        ),
    ]
