import django.contrib.postgres.fields
import django.contrib.postgres.fields.ranges
import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0038_turns_that_may_warn"),
    ]

    operations = [
        migrations.AddField(
            model_name="store",
            name="outreach",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="store",
            name="outreach_declined",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="timelineevent",
            name="announced_on",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="events",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[
                        ("consolidated", "Consolidated"),
                        ("failed", "Failed"),
                        ("corrected", "Corrected"),
                        ("forgotten", "Forgotten"),
                        ("paused", "Paused"),
                        ("erased", "Erased"),
                        ("merged", "Merged"),
                        ("follow_up_due", "Follow-up due"),
                    ],
                    max_length=20,
                ),
                size=None,
            ),
        ),
        migrations.AlterField(
            model_name="webhookdelivery",
            name="event",
            field=models.CharField(
                choices=[
                    ("consolidated", "Consolidated"),
                    ("failed", "Failed"),
                    ("corrected", "Corrected"),
                    ("forgotten", "Forgotten"),
                    ("paused", "Paused"),
                    ("erased", "Erased"),
                    ("merged", "Merged"),
                    ("follow_up_due", "Follow-up due"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="timelineevent",
            index=django.contrib.postgres.indexes.GistIndex(
                models.Case(
                    models.When(
                        follow_up="asked",
                        then=models.Func(
                            models.Func(
                                models.Func(
                                    "confirmed_at", template="(%(expressions)s AT TIME ZONE 'UTC')::date"
                                ),
                                "recurs_days",
                                -1,
                                arg_joiner=" + ",
                                output_field=models.DateField(),
                                template="(%(expressions)s)",
                            ),
                            models.Func(
                                models.Func(
                                    "confirmed_at", template="(%(expressions)s AT TIME ZONE 'UTC')::date"
                                ),
                                "recurs_days",
                                121,
                                arg_joiner=" + ",
                                output_field=models.DateField(),
                                template="(%(expressions)s)",
                            ),
                            models.Value("[]"),
                            function="daterange",
                            output_field=django.contrib.postgres.fields.ranges.DateRangeField(),
                        ),
                    ),
                    models.When(
                        recurs_days__gt=0,
                        then=models.Func(
                            None,
                            models.Func(
                                models.Func(
                                    "confirmed_at", template="(%(expressions)s AT TIME ZONE 'UTC')::date"
                                ),
                                "recurs_days",
                                121,
                                arg_joiner=" + ",
                                output_field=models.DateField(),
                                template="(%(expressions)s)",
                            ),
                            models.Value("[]"),
                            function="daterange",
                            output_field=django.contrib.postgres.fields.ranges.DateRangeField(),
                        ),
                    ),
                    models.When(
                        ends_on__isnull=False,
                        then=models.Func(
                            "ends_on",
                            models.Func(
                                "ends_on",
                                31,
                                arg_joiner=" + ",
                                output_field=models.DateField(),
                                template="(%(expressions)s)",
                            ),
                            models.Value("[]"),
                            function="daterange",
                            output_field=django.contrib.postgres.fields.ranges.DateRangeField(),
                        ),
                    ),
                    default=models.Func(
                        None,
                        models.Func(
                            models.Func(
                                "confirmed_at", template="(%(expressions)s AT TIME ZONE 'UTC')::date"
                            ),
                            61,
                            arg_joiner=" + ",
                            output_field=models.DateField(),
                            template="(%(expressions)s)",
                        ),
                        models.Value("[]"),
                        function="daterange",
                        output_field=django.contrib.postgres.fields.ranges.DateRangeField(),
                    ),
                ),
                condition=models.Q(
                    ("ask", True),
                    ("marked_wrong", False),
                    ("superseded", False),
                    models.Q(
                        ("follow_up", "waiting"),
                        models.Q(("follow_up", "asked"), ("recurs_days__gt", 0)),
                        _connector="OR",
                    ),
                ),
                name="follow_ups_by_due_window",
            ),
        ),
        migrations.AddConstraint(
            model_name="store",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("outreach", False),
                    models.Q(("group_tag", ""), ("outreach_declined", False)),
                    _connector="OR",
                ),
                name="outreach_only_where_allowed",
            ),
        ),
    ]
