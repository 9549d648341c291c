import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_withdrawn_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="sentence",
            name="about_event",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.timelineevent",
            ),
        ),
        migrations.AddField(
            model_name="sentence",
            name="about_fact",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.profilefact",
            ),
        ),
    ]
