import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0031_overtaken_words"),
    ]

    operations = [
        migrations.AlterField(
            model_name="documentdelivery",
            name="document",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="deliveries",
                to="memory.document",
            ),
        ),
    ]
