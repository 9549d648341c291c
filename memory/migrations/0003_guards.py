from django.db import migrations

PROTECT_AUDIT = """
CREATE FUNCTION memory_protect_audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_account WHERE id = OLD.account_id) THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'Audit entries cannot be changed or deleted.';
END $$;
CREATE TRIGGER protect_audit BEFORE UPDATE OR DELETE ON memory_auditentry
    FOR EACH ROW EXECUTE FUNCTION memory_protect_audit();
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_models")]

    operations = [
        migrations.RunSQL([PROTECT_AUDIT], "DROP FUNCTION memory_protect_audit CASCADE"),
        migrations.RunSQL(
            "ALTER TABLE memory_keyusage SET UNLOGGED", "ALTER TABLE memory_keyusage SET LOGGED"
        ),
    ]
