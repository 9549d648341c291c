"""The list on which the center and the console offer a correction for other places."""

from copy import copy

from django.template.defaultfilters import date as date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.actors import PERSON, Actor
from memory.actions.correction_offers import OfferedCorrection, offered_corrections
from memory.actions.corrections import correct_related
from memory.forgetting.contents import Item
from memory.models import PinnedMemory
from portal.common.wording import note_for_person


def choices_for(item: Item, actor: Actor) -> list[dict[str, str]]:
    """For components/tick_list.html."""
    pal = item.store.pal.name if actor == PERSON else None
    return [
        {"ref": offer.ref, "text": _worded(offer, offer.text, pal), "note": _outcome(offer, pal)}
        for offer in offered_corrections(item, actor)
    ]


def correct_ticked(item: Item, ticked: list[str], actor: Actor) -> str:
    """Gives the message to show. The page may be out of date, so what is no longer offered is passed over."""
    offered = {"all", *item.correction_offer.get("entries", ())}
    count = correct_related(item, offered.intersection(ticked), actor=actor)
    if not count:
        return _("Nothing else was changed.")
    return ngettext("Changed in %(n)d more place.", "Changed in %(n)d more places.", count) % {"n": count}


def _worded(offer: OfferedCorrection, text: str, pal: str | None) -> str:
    """`pal` is the PAL's name, if the reader is the person."""
    if pal is None or isinstance(offer.target, PinnedMemory):
        return text
    note = copy(offer.target)
    note.text = text
    return note_for_person(note, pal)


def _outcome(offer: OfferedCorrection, pal: str | None) -> str:
    parts = []
    if offer.dates:
        day = date_format(offer.dates[0], "j F Y")
        parts.append(_("Moves to %(day)s.") % {"day": day} if day else _("Loses its date."))
    if offer.corrected_text != offer.text:
        parts.append(_("Becomes: %(text)s") % {"text": _worded(offer, offer.corrected_text, pal)})
    return " ".join(parts)
