import django.db.models.functions.comparison
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0007_center_links"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    django.db.models.functions.text.Lower("tag"), "C"
                ),
                models.F("id"),
                name="people_by_tag",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    models.Func(
                        django.db.models.functions.text.Lower("tag"),
                        models.Value("^.*[ _:/|-]"),
                        models.Value(""),
                        function="regexp_replace",
                    ),
                    "C",
                ),
                models.F("id"),
                name="people_by_end_of_tag",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    django.db.models.functions.text.Lower("name"), "C"
                ),
                models.F("id"),
                name="people_by_name",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    models.Func(
                        django.db.models.functions.text.Lower("name"),
                        models.Value("^.*[ _:/|-]"),
                        models.Value(""),
                        function="regexp_replace",
                    ),
                    "C",
                ),
                models.F("id"),
                name="people_by_surname",
            ),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(fields=["pal", "-created_at"], name="stores_of_a_pal"),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(
                condition=models.Q(("paused", True)), fields=["account", "-created_at"], name="stores_paused"
            ),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(
                condition=models.Q(("group_tag", ""), _negated=True),
                fields=["account", "-created_at"],
                name="group_stores",
            ),
        ),
        migrations.AddIndex(
            model_name="store",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    django.db.models.functions.text.Lower("group_tag"), "C"
                ),
                models.F("id"),
                condition=models.Q(("group_tag", ""), _negated=True),
                name="groups_by_tag",
            ),
        ),
    ]
