from django.urls import path

from portal.console import audit, overview, runs
from portal.console.settings import account, branding, keys, members, security

app_name = "console"

urlpatterns = [
    path("console", overview.overview, name="overview"),
    path("console/switch", account.switch, name="switch"),
    path("console/runs", runs.runs, name="runs"),
    path("console/runs/retry", runs.retry_all, name="runs_retry"),
    path("console/runs/<uuid:run_id>/retry", runs.retry, name="run_retry"),
    path("console/audit", audit.audit, name="audit"),
    path("console/audit.csv", audit.export, name="audit_export"),
    path("console/settings", account.first_tab, name="settings"),
    path("console/settings/keys", keys.keys, name="keys"),
    path("console/settings/keys/new", keys.create, name="key_create"),
    path("console/settings/keys/<uuid:key_id>/revoke", keys.revoke, name="key_revoke"),
    path("console/settings/members", members.members, name="members"),
    path("console/settings/members/invite", members.invite, name="member_invite"),
    path("console/settings/members/<int:membership_id>/role", members.role, name="member_role"),
    path("console/settings/members/<int:membership_id>/remove", members.remove, name="member_remove"),
    path(
        "console/settings/invitations/<uuid:invitation_id>/withdraw",
        members.withdraw,
        name="invitation_withdraw",
    ),
    path("console/settings/branding", branding.branding, name="branding"),
    path("console/settings/security", security.security, name="security"),
    path("console/settings/security/require", security.require_mfa, name="mfa_require"),
    path("console/settings/security/needed", security.mfa_needed, name="mfa_needed"),
    path("console/settings/account", account.account, name="account"),
    path("console/settings/account/delete", account.delete, name="account_delete"),
]
