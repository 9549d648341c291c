import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
from django.contrib.postgres.operations import TrigramExtension, UnaccentExtension
from django.db import migrations, models

import memory.models.tenancy

# An index needs an immutable function, which `unaccent` is once its dictionary is fixed. A body given with
# RETURN is bound as it is created, so it also works under the empty search path of a restore.
FOLD = """
CREATE FUNCTION memory_fold(words text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN nullif(translate(lower(unaccent('unaccent'::regdictionary, normalize(words))), 'ς''', 'σ'), '')
"""


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0024_import_names"),
    ]

    operations = [
        TrigramExtension(),
        UnaccentExtension(),
        migrations.RunSQL([FOLD], "DROP FUNCTION memory_fold"),
        migrations.CreateModel(
            name="AuditName",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target_id", models.CharField(max_length=40)),
                ("name", models.CharField(max_length=254)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="participant",
            name="people_by_end_of_tag",
        ),
        migrations.RemoveIndex(
            model_name="participant",
            name="people_by_name",
        ),
        migrations.RemoveIndex(
            model_name="participant",
            name="people_by_surname",
        ),
        migrations.AddField(
            model_name="participant",
            name="search_text",
            field=models.GeneratedField(
                db_persist=True,
                expression=memory.models.tenancy.Fold(
                    django.db.models.functions.text.Concat(
                        "tag",
                        models.Value(" "),
                        "name",
                        models.Value(" "),
                        "email",
                        output_field=models.TextField(),
                    )
                ),
                output_field=models.TextField(),
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(
                    ("action__startswith", "participant."),
                    ("action", "store.erased"),
                    ("action", "member.removed"),
                    _connector="OR",
                ),
                fields=["account", "target_id"],
                name="audit_by_person",
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("action", "store.read")),
                fields=["store_id", "actor_id", "at"],
                name="audit_reads",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                models.F("account"),
                django.db.models.functions.comparison.Collate(
                    models.Func(
                        memory.models.tenancy.Fold("tag"),
                        models.Value("^.*[ _:/|-]"),
                        models.Value(""),
                        function="regexp_replace",
                        output_field=models.TextField(),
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
                django.db.models.functions.comparison.Collate(memory.models.tenancy.Fold("name"), "C"),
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
                        memory.models.tenancy.Fold("name"),
                        models.Value("^.*[ _:/|-]"),
                        models.Value(""),
                        function="regexp_replace",
                        output_field=models.TextField(),
                    ),
                    "C",
                ),
                models.F("id"),
                name="people_by_surname",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=django.contrib.postgres.indexes.GinIndex(
                fastupdate=False,
                fields=["search_text"],
                name="people_by_any_part",
                opclasses=["gin_trgm_ops"],
            ),
        ),
        migrations.AddIndex(
            model_name="store",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    memory.models.tenancy.Fold("group_tag"), name="gin_trgm_ops"
                ),
                condition=models.Q(("group_tag", ""), _negated=True),
                fastupdate=False,
                name="groups_by_any_part",
            ),
        ),
        migrations.AddField(
            model_name="auditname",
            name="account",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audit_names",
                to="memory.account",
            ),
        ),
        migrations.AddConstraint(
            model_name="auditname",
            constraint=models.UniqueConstraint(fields=("account", "target_id"), name="one_name_per_target"),
        ),
        # The planner needs to know which words are common before the first search.
        migrations.RunSQL("ANALYZE memory_participant", migrations.RunSQL.noop),
    ]
