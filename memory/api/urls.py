from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from memory.api import (
    approvals,
    callbacks,
    connections,
    conversations,
    exports,
    knowledge,
    learned,
    mcp,
    merging,
    pals,
    people,
    pins,
    previews,
    search,
    stores,
    tools,
    topics,
    webhooks,
)
from memory.api.errors import no_such_route

app_name = "api"

schema_view = SpectacularJSONAPIView.as_view(authentication_classes=())
docs_view = SpectacularSwaggerSplitView.as_view(url_name="api:schema", authentication_classes=())

conversation = [
    path("messages", conversations.ConversationMessages.as_view()),
    path("identify", conversations.ConversationIdentify.as_view()),
    path("end", conversations.ConversationEnd.as_view()),
    path("recall", search.Recall.as_view()),
    path("outcome", conversations.ConversationOutcome.as_view()),
    path("reprocess", conversations.ConversationReprocess.as_view()),
    path("preview-delete", previews.ConversationPreview.as_view()),
]

store = [
    path("context", stores.StoreContext.as_view()),
    path("search", search.Search.as_view()),
    path("ask", search.Ask.as_view()),
    path("learned", stores.StoreLearned.as_view()),
    path("reset", stores.StoreReset.as_view()),
    path("center-links", stores.CenterLinks.as_view()),
    path("export", exports.StoreExport.as_view()),
    path("audit", stores.StoreAudit.as_view()),
    path("preview-delete", previews.StorePreview.as_view()),
    path("preview-reset", previews.ResetPreview.as_view()),
    path("pinned", pins.PinList.as_view()),
    path("pinned/<str:memory_id>", pins.PinDetail.as_view()),
    path("profile", learned.Profile.as_view()),
    path("profile/<str:fact_id>", learned.FactDetail.as_view()),
    path("profile/<str:fact_id>/related-corrections", learned.FactCorrectionOffer.as_view()),
    path("profile/<str:fact_id>/confirm", learned.FactConfirmation.as_view()),
    path("profile/<str:fact_id>/reject", learned.FactRejection.as_view()),
    path("profile/<str:fact_id>/preview-delete", previews.FactPreview.as_view()),
    path("timeline", learned.Timeline.as_view()),
    path("timeline/<str:event_id>", learned.EventDetail.as_view()),
    path("timeline/<str:event_id>/related-corrections", learned.EventCorrectionOffer.as_view()),
    path("timeline/<str:event_id>/confirm", learned.EventConfirmation.as_view()),
    path("timeline/<str:event_id>/reject", learned.EventRejection.as_view()),
    path("timeline/<str:event_id>/preview-delete", previews.EventPreview.as_view()),
    path("approvals", approvals.ApprovalList.as_view()),
    path("approvals/<str:item_id>/approve", approvals.Approval.as_view()),
    path("approvals/<str:item_id>/reject", approvals.Rejection.as_view()),
    path("off-limits", topics.TopicList.as_view()),
    path("off-limits/preview", previews.TopicPreview.as_view()),
    path("off-limits/<str:topic_id>", topics.TopicDetail.as_view()),
]

urlpatterns = [
    path("conversations", conversations.ConversationList.as_view()),
    path("conversations/<str:conversation_id>", conversations.ConversationDetail.as_view()),
    path("conversations/<str:conversation_id>/", include(conversation)),
    path("memory-stores", stores.StoreList.as_view()),
    path("memory-stores/import", exports.StoreImport.as_view()),
    path("memory-stores/<str:memory_store_id>", stores.StoreDetail.as_view()),
    path("memory-stores/<str:memory_store_id>/", include(store)),
    path("documents/search", knowledge.DocumentSearch.as_view()),
    path("pals", pals.PalList.as_view()),
    path("pals/<str:pal_id>", pals.PalDetail.as_view()),
    path("pals/<str:pal_id>/preview-delete", previews.PalPreview.as_view()),
    path("pals/<str:pal_id>/pinned", pins.PalPinList.as_view()),
    path("pals/<str:pal_id>/pinned/<str:memory_id>", pins.PalPinDetail.as_view()),
    path("pals/<str:pal_id>/platforms", connections.PlatformList.as_view()),
    path("pals/<str:pal_id>/platforms/<str:platform>", connections.PlatformDetail.as_view()),
    path("participants", people.ParticipantView.as_view()),
    path("participants/merge", merging.Merge.as_view()),
    path("participants/preview-merge", merging.MergePreview.as_view()),
    path("participants/preview-delete", previews.ParticipantPreview.as_view()),
    path("callbacks/<str:token>", callbacks.Callback.as_view(), name="callback"),
    path(
        "callbacks/<str:platform>/<str:account_id>/<str:pal_id>",
        callbacks.PalCallback.as_view(),
        name="pal_callback",
    ),
    path("tools/<str:name>", tools.Tool.as_view()),
    path("mcp", mcp.Mcp.as_view()),
    path("webhooks", webhooks.WebhookList.as_view()),
    path("webhooks/<str:webhook_id>", webhooks.WebhookDetail.as_view()),
    path("webhooks/<str:webhook_id>/deliveries", webhooks.WebhookLog.as_view()),
    path("webhooks/<str:webhook_id>/resend", webhooks.WebhookResend.as_view()),
    path("schema", schema_view, name="schema"),
    path("docs", docs_view, name="docs"),
    re_path(r"", no_such_route),
]
