from django.urls import URLPattern, include, path

from portal.center import (
    about,
    controls,
    conversations,
    entry,
    history,
    items,
    memories,
    notes,
    over_time,
    related,
    search,
    timeline,
    topics,
)

app_name = "center"


def actions_on(kind: str) -> list[URLPattern]:
    one = f"{kind}s/<uuid:{kind}_id>"
    return [
        path(one, memories.belief, name=kind),
        path(f"{one}/wrong", items.correct, {"reason": "wrong"}, name=f"{kind}_wrong"),
        path(f"{one}/changed", items.correct, {"reason": "changed"}, name=f"{kind}_changed"),
        path(f"{one}/related-corrections", items.correct_related, name=f"{kind}_related"),
        path(f"{one}/confirm", items.confirm, name=f"{kind}_confirm"),
        path(f"{one}/mark-wrong", items.mark_as_wrong, name=f"{kind}_mark_wrong"),
        path(f"{one}/reject", items.reject, name=f"{kind}_reject"),
        path(f"{one}/forget", items.forget, name=f"{kind}_forget"),
        path(f"{one}/never", topics.add, name=f"{kind}_never"),
    ]


of_a_store = [
    *actions_on("fact"),
    *actions_on("event"),
    path("events/<uuid:event_id>/do-not-ask", items.choose_asking, {"ask": False}, name="do_not_ask"),
    path("events/<uuid:event_id>/ask", items.choose_asking, {"ask": True}, name="do_ask"),
    path("events/<uuid:event_id>/dismiss-theme", over_time.dismiss, name="theme_dismiss"),
    path("events/<uuid:event_id>/forget-mention", over_time.forget_words, name="mention_forget"),
    path("name/withhold", about.do_not_use_name, name="name_withhold"),
    path("forget-too", related.review, name="related"),
    path("memories", memories.section, name="section"),
    path("timeline", timeline.timeline, name="timeline"),
    path("over-time", over_time.over_time, name="over_time"),
    path("search", search.find, name="search"),
    path("notes", notes.notes, name="notes"),
    path("notes/<uuid:pin_id>/edit", notes.edit, name="note_edit"),
    path("notes/<uuid:pin_id>/delete", notes.delete, name="note_delete"),
    path("conversations", conversations.index, name="conversations"),
    path("conversations/<uuid:conversation_id>", conversations.read, name="conversation"),
    path("conversations/<uuid:conversation_id>/delete", conversations.delete, name="conversation_delete"),
    path("controls", controls.controls, name="controls"),
    path("controls/pause", controls.pause, name="pause"),
    path("controls/resume", controls.resume, name="resume"),
    path("controls/opt-in", controls.opt_in, name="opt_in"),
    path("controls/opt-out", controls.opt_out, name="opt_out"),
    path("controls/outreach-on", controls.choose_outreach, {"on": True}, name="outreach_on"),
    path("controls/outreach-off", controls.choose_outreach, {"on": False}, name="outreach_off"),
    path("controls/off-limits", topics.add, name="topic_add"),
    path("controls/off-limits/<uuid:topic_id>/change", topics.change, name="topic_change"),
    path("controls/off-limits/<uuid:topic_id>/allow", topics.allow, name="topic_allow"),
    path("controls/download.json", controls.download_json, name="download_json"),
    path("controls/download.html", controls.download_page, name="download_page"),
    path("controls/history", history.history, name="history"),
    path("controls/erase", controls.erase, name="erase"),
]

urlpatterns = [
    path("center", entry.home, name="home"),
    path("center/link/<slug:token>", entry.link, name="link"),
    path("center/sign-in", entry.sign_in, name="sign_in"),
    path("center/sign-in/code", entry.code, name="code"),
    path("center/sign-out", entry.sign_out, name="sign_out"),
    path("center/away", entry.away, name="away"),
    path("center/still-here", entry.still_here, name="still_here"),
    path("center/<uuid:store_id>", about.about, name="about"),
    path("center/<uuid:store_id>/", include(of_a_store)),
]
