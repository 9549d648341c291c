from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0039_outreach"),
    ]

    operations = [
        migrations.AddField(
            model_name="passage",
            name="signs",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Func("embedding", template="varbit_send(binary_quantize(%(expressions)s))"),
                output_field=models.BinaryField(null=True),
            ),
        ),
    ]
