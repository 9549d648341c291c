from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="passage",
            name="header",
            field=models.BinaryField(default=b""),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="passage",
            name="kind",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "User"), (1, "Assistant"), (2, "Fact"), (3, "Event")], default=0
            ),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="passage",
            name="wants_vector",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="passage",
            name="end",
            field=models.PositiveIntegerField(),
        ),
        migrations.AlterField(
            model_name="passage",
            name="start",
            field=models.PositiveIntegerField(),
        ),
        migrations.RemoveField(model_name="passage", name="terms"),
        migrations.AddField(
            model_name="passage",
            name="terms",
            field=models.BinaryField(default=b""),
            preserve_default=False,
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("event", None), ("fact", None), ("turn__isnull", False)),
                    models.Q(("event", None), ("fact__isnull", False), ("turn", None)),
                    models.Q(("event__isnull", False), ("fact", None), ("turn", None)),
                    _connector="OR",
                ),
                name="passage_has_one_owner",
            ),
        ),
    ]
