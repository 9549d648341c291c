"""Everything under /console/stores/<store_id>."""

from django.urls import path

from portal.console.store import (
    approvals,
    context,
    controls,
    conversations,
    deliveries,
    items,
    learned,
    over_time,
    passages,
    review,
    search,
    visits,
)

STORE = "console/stores/<uuid:store_id>"
FACT = f"{STORE}/facts/<uuid:fact_id>"
EVENT = f"{STORE}/timeline/<uuid:event_id>"
ITEM = f"{STORE}/review/<uuid:item_id>"
CONVERSATION = f"{STORE}/conversations/<str:conversation_id>"

urlpatterns = [
    path(STORE, learned.profile, name="store"),
    path(f"{STORE}/reason", visits.reason, name="store_reason"),
    path(f"{STORE}/pause", controls.pause, name="store_pause"),
    path(f"{STORE}/resume", controls.resume, name="store_resume"),
    path(f"{STORE}/opt-in", controls.consent, name="store_consent"),
    path(f"{STORE}/center-link", controls.center_link, name="store_center_link"),
    path(f"{STORE}/export", controls.export, name="store_export"),
    path(f"{STORE}/reset", controls.reset, name="store_reset"),
    path(f"{STORE}/erase", controls.erase, name="store_erase"),
    path(f"{STORE}/erase-person", controls.erase_person, name="store_erase_person"),
    path(f"{STORE}/facts/new", items.add_fact, name="fact_add"),
    path(FACT, items.fact, name="fact"),
    path(f"{FACT}/correct", items.correct, name="fact_correct"),
    path(f"{FACT}/related-corrections", items.correct_related, name="fact_related"),
    path(f"{FACT}/confirm", items.confirm, name="fact_confirm"),
    path(f"{FACT}/reject", items.reject, name="fact_reject"),
    path(f"{FACT}/forget", items.forget, name="fact_forget"),
    path(f"{STORE}/timeline", learned.timeline, name="timeline"),
    path(f"{STORE}/over-time", over_time.over_time, name="over_time"),
    path(f"{STORE}/timeline/new", items.add_event, name="event_add"),
    path(EVENT, items.event, name="event"),
    path(f"{EVENT}/correct", items.correct, name="event_correct"),
    path(f"{EVENT}/related-corrections", items.correct_related, name="event_related"),
    path(f"{EVENT}/confirm", items.confirm, name="event_confirm"),
    path(f"{EVENT}/reject", items.reject, name="event_reject"),
    path(f"{EVENT}/forget", items.forget, name="event_forget"),
    path(f"{EVENT}/dismiss", items.choose_asking, {"ask": False}, name="event_dismiss"),
    path(f"{EVENT}/ask", items.choose_asking, {"ask": True}, name="event_ask"),
    path(f"{EVENT}/dismiss-theme", over_time.dismiss, name="theme_dismiss"),
    path(f"{EVENT}/forget-mention", over_time.forget_words, name="mention_forget"),
    path(f"{ITEM}/flag", review.flag, name="flag"),
    *(
        path(f"{ITEM}/dismiss-{name}", review.dismiss, {"listed_in": name}, name=f"dismiss_{name}")
        for name in ("flags", "conflicts", "observations")
    ),
    path(f"{STORE}/learning", approvals.learning, name="store_learning"),
    path(f"{STORE}/approvals", approvals.approvals, name="approvals"),
    path(f"{STORE}/approvals/<uuid:item_id>/approve", approvals.approve, name="approve"),
    path(f"{STORE}/approvals/<uuid:item_id>/reject", approvals.reject, name="reject"),
    path(f"{STORE}/conversations", conversations.conversations, name="conversations"),
    path(CONVERSATION, conversations.conversation, name="conversation"),
    path(f"{CONVERSATION}/turns/<int:position>", conversations.turn, name="turn"),
    path(f"{CONVERSATION}/deliveries", deliveries.deliveries, name="conversation_deliveries"),
    path(f"{CONVERSATION}/passages", passages.passages, name="conversation_passages"),
    path(f"{CONVERSATION}/reprocess", conversations.reprocess, name="conversation_reprocess"),
    path(f"{CONVERSATION}/delete", conversations.delete, name="conversation_delete"),
    path(f"{STORE}/deliveries", deliveries.deliveries, name="deliveries"),
    path(f"{STORE}/context", context.context, name="context"),
    path(f"{STORE}/search", search.search, name="store_search"),
    path(f"{STORE}/audit", visits.audit, name="store_audit"),
]
