"""What is related to something forgotten, as a list to tick (components/tick_list.html)."""

from collections.abc import Collection, Iterable
from typing import Any

from django.http import HttpRequest, QueryDict
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from memory.access.actors import PERSON, Actor
from memory.actions.forgetting import forget_item, preview_item
from memory.actions.related import ALL
from memory.errors import Refused
from memory.forgetting.contents import Item, StoreContents
from memory.forgetting.plan import Plan, Related
from memory.forgetting.planning import home_of
from memory.forgetting.related.refs import resolve
from memory.models import ProfileFact, Sentence, Store, Turn
from portal.common.plans import preview_of
from portal.common.times import describe_moment
from portal.common.wording import note_for_person


def related_choices(
    related: Iterable[Related], *, for_person: bool, pal: str, ticked: Collection[str] = ()
) -> list[dict[str, Any]]:
    return [
        {
            "ref": entry.ref,
            "text": _for_person(entry, pal) if for_person else entry.text,
            "note": _note(entry, for_person),
            "ticked": entry.ref in ticked,
        }
        for entry in {entry.ref: entry for entry in related}.values()
    ]


def ticked_refs(posted: QueryDict, store: Store) -> list[str] | None:
    """None if one of them is no longer there. "All" is what this page showed, whatever another tab has."""
    ticked = posted.getlist("also")
    refs = posted.getlist("shown") if ALL in ticked else ticked
    there = {entry.ref for entry in resolve(StoreContents(store), refs)} if refs else set()
    return refs if there.issuperset(refs) else None


def forget_with_ticked(request: HttpRequest, item: Item, actor: Actor) -> Plan | None:
    """None if the list was out of date, in which case nothing goes."""
    if (refs := ticked_refs(request.POST, home_of(item))) is None:
        return None
    try:
        return forget_item(item, actor=actor, also=refs)
    except Refused as refusal:
        if refusal.field != "also":
            raise
        return None


def forget_dialog(request: HttpRequest, item: Item, store: Store, actor: Actor) -> dict[str, Any]:
    """What the dialog shows. After a POST it is being shown again."""
    for_person = actor == PERSON
    plan = preview_item(item, for_person=for_person)
    return {
        "title": _("Forget this?"),
        "preview": preview_of(plan, store, for_person=for_person),
        "choices": related_choices(
            plan.related, for_person=for_person, pal=store.pal.name, ticked=request.POST.getlist("also")
        ),
        "problem": list_has_changed() if request.method == "POST" else "",
    }


def list_has_changed() -> str:
    return _("This list was out of date, so nothing was forgotten. Here it is as it stands now.")


def _for_person(entry: Related, pal: str) -> str:
    owner = entry.owner
    if isinstance(owner, Turn):
        return entry.text
    return note_for_person(entry.text if isinstance(owner, Sentence) else owner, pal)


def _note(entry: Related, for_person: bool) -> str:
    owner = entry.owner
    if isinstance(owner, Turn):
        said = _("You said this on %s.") if for_person else _("Said on %s.")
        return said % describe_moment(localtime(owner.said_at), "date")
    if isinstance(owner, Sentence):
        return _("A line of a summary.")
    if isinstance(owner, ProfileFact) and owner.is_for_safety:
        return _("This may matter for your safety.") if for_person else _("This may matter for their safety.")
    return ""
