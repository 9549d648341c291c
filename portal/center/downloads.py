"""The person's copy, as JSON and as a page that needs nothing else to be read."""

from itertools import groupby

from django.http import HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from memory.access.actors import PERSON
from memory.actions.audit import record_download
from memory.exports.exporting import export_store
from memory.models import Store
from portal.center.about import profile_of
from portal.center.beliefs import load_beliefs, personal
from portal.center.gate import CenterRequest, center_view, show
from portal.center.history import deeds_of, entries_of
from portal.center.notes import notes_of


@center_view("POST")
def as_json(request: CenterRequest, store: Store) -> HttpResponse:
    document = export_store(store, for_person=True, actor=PERSON)
    return _attached(JsonResponse(document, json_dumps_params={"indent": 2, "ensure_ascii": False}), "json")


@center_view("POST")
def as_page(request: CenterRequest, store: Store) -> HttpResponse:
    record_download(store, actor=PERSON)
    beliefs = load_beliefs(store)
    turns = store.turns.filter(expired=False).select_related("conversation")
    turns = turns.order_by("-conversation__started_at", "conversation_id", "order")
    page = show(
        request,
        "download",
        **profile_of(store, beliefs),
        **notes_of(store),
        events=sorted(personal(beliefs, "event"), key=lambda belief: belief.day, reverse=True),
        topics=store.topics.all(),
        conversations=[(talk, list(said)) for talk, said in groupby(turns, lambda turn: turn.conversation)],
        deeds=deeds_of(request, list(entries_of(store))),
    )
    return _attached(page, "html")


def _attached(response: HttpResponse, extension: str) -> HttpResponse:
    name = f"my-memories-{timezone.localdate():%Y-%m-%d}.{extension}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
