from django.db import migrations, models

SIGNS = (
    "allerg|alerg|alérg|al·lèrg|anaphyl|anafil|anafyl|epipen|epi-pen|intoleran|unverträg|uczul|"
    "alerji|dị ứng|ллерг|лергі|λλεργ|过敏|過敏|アレルギ|알레르기|"
    "حساسية|אלרג|एलर्जी|แพ้|coeliac|celiac|celíac|cœliaq|celiach|zöliak|"
    "diabet|diabét|diabèt|иабет|糖尿病|epilep|epilép|pilepsi|пилепс|asthma|asmátic|"
    "asmatic|tengo asma|tenho asma|astma|哮喘|喘息|pregnan|embarazad|enceinte|schwanger|incinta|"
    "grávida|zwanger|еременн|怀孕|妊娠|anticoagul|warfarin|blood thinner|blutverdünn|"
    "sintrom|pacemaker|marcapaso|herzschrittmach|cardiopat|cardíac|cardiaque|herzfehler|herzkrank|"
    "hypertens|hipertens|tore my|ruptured|sprained|fractured|dislocated|concussion|slipped a disc"
)


class Migration(migrations.Migration):
    dependencies = [("memory", "0037_warnings_of_documents")]

    operations = [
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("role", "user"), ("text__iregex", SIGNS)),
                fields=["store", "-said_at"],
                name="turns_that_may_warn",
            ),
        ),
    ]
