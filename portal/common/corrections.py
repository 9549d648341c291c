"""The list on which the center and the console offer a correction for other places."""

from django.template.defaultfilters import date as date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.actors import Actor
from memory.actions.correction_offers import OfferedCorrection, offered_corrections
from memory.actions.corrections import correct_related
from memory.forgetting.contents import Item


def choices_for(item: Item, actor: Actor) -> list[dict[str, str]]:
    """For components/tick_list.html."""
    offers = offered_corrections(item, actor)
    return [{"ref": offer.ref, "text": offer.text, "note": _outcome(offer)} for offer in offers]


def correct_ticked(item: Item, ticked: list[str], actor: Actor) -> str:
    """Gives the message to show. The page may be out of date, so what is no longer offered is passed over."""
    offered = {"all", *item.correction_offer.get("entries", ())}
    count = correct_related(item, offered.intersection(ticked), actor=actor)
    if not count:
        return _("Nothing else was changed.")
    return ngettext("Changed in %(n)d more place.", "Changed in %(n)d more places.", count) % {"n": count}


def _outcome(offer: OfferedCorrection) -> str:
    parts = []
    if offer.dates:
        day = date_format(offer.dates[0], "j F Y")
        parts.append(_("Moves to %(day)s.") % {"day": day} if day else _("Loses its date."))
    if offer.corrected_text != offer.text:
        parts.append(_("Becomes: %(text)s") % {"text": offer.corrected_text})
    return " ".join(parts)
