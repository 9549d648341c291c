from django.urls import include, path

from portal.console import audit, connect, overview, playground, runs, store_list
from portal.console.pals import holdout
from portal.console.pals import views as pals
from portal.console.settings import account, branding, imports, keys, members, webhooks

app_name = "console"

urlpatterns = [
    path("console", overview.overview, name="overview"),
    path("console/switch", account.switch, name="switch"),
    path("console/stores", store_list.stores, name="stores"),
    path("console/stores/new", store_list.create, name="store_create"),
    path("", include("portal.console.store.urls")),
    path("console/playground", playground.choose, name="playground"),
    path("console/playground/<str:pal_id>", playground.playground, name="playground_pal"),
    path("console/playground/<str:pal_id>/start", playground.start, name="playground_start"),
    path("console/playground/<str:pal_id>/say", playground.say, name="playground_say"),
    path("console/playground/<str:pal_id>/reply", playground.reply, name="playground_reply"),
    path("console/playground/<str:pal_id>/end", playground.end, name="playground_end"),
    path("console/playground/<str:pal_id>/jump", playground.jump, name="playground_jump"),
    path("console/playground/<str:pal_id>/start-over", playground.start_over, name="playground_start_over"),
    path("console/pals", pals.pals, name="pals"),
    path("console/pals/new", pals.create, name="pal_create"),
    path("console/pals/<str:pal_id>/role", pals.edit, name="pal"),
    path("console/pals/<str:pal_id>/delete", pals.delete, name="pal_delete"),
    path("console/pals/<str:pal_id>/holdout", holdout.comparison, name="pal_holdout"),
    path("console/pals/<str:pal_id>/connect", connect.connect, name="pal_connect"),
    path("console/pals/<str:pal_id>/connect/<str:platform>", connect.set_secret, name="pal_secret"),
    path("console/pals/<str:pal_id>/disconnect/<str:platform>", connect.disconnect, name="pal_disconnect"),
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
    path("console/settings/webhooks", webhooks.webhooks, name="webhooks"),
    path("console/settings/webhooks/new", webhooks.create, name="webhook_add"),
    path("console/settings/webhooks/<uuid:webhook_id>", webhooks.log, name="webhook"),
    path("console/settings/webhooks/<uuid:webhook_id>/remove", webhooks.remove, name="webhook_remove"),
    path("console/settings/imports", imports.imports, name="imports"),
    path("console/settings/imports/new", imports.upload, name="import_upload"),
    path("console/settings/imports/<uuid:import_id>", imports.report, name="import"),
    path("console/settings/imports/<uuid:import_id>/stop", imports.stop, name="import_stop"),
    path("console/settings/branding", branding.branding, name="branding"),
    path("console/settings/security", account.security, name="security"),
    path("console/settings/security/require", account.require_mfa, name="mfa_require"),
    path("console/settings/security/needed", account.mfa_needed, name="mfa_needed"),
    path("console/settings/account", account.account, name="account"),
    path("console/settings/account/delete", account.delete, name="account_delete"),
]
