"""What does not fit on About you: all of one section, and all of one belief's words and earlier values."""

from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _

from memory.forgetting.contents import is_tracked
from memory.models import Store
from portal.center.about import profile_of
from portal.center.access import Gone, access_own_item
from portal.center.beliefs import Belief, BeliefSection, SourceQuote, add_words, load_beliefs
from portal.center.gate import CenterRequest, center_view, show
from portal.center.items import page_of
from portal.common.http import paginate

BELIEFS_A_PAGE = 20
PARTS_A_PAGE = 30


@center_view("GET")
def section(request: CenterRequest, store: Store) -> HttpResponse:
    profile = profile_of(store, load_beliefs(store))
    shared = [belief for group in profile["groups"] for belief in group.beliefs]
    parts = [*profile["sections"], profile["past"], BeliefSection(_("Shared with groups"), shared, "shared")]
    # A section goes with its last belief, which may have just been forgotten on this page.
    chosen = next((part for part in parts if part.part == request.GET.get("part")), None)
    page = paginate(request, chosen.beliefs if chosen else [], size=BELIEFS_A_PAGE)
    add_words(store, page)
    return show(request, "section", title=chosen.title if chosen else _("About you"), page=page)


@center_view("GET")
def belief(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    beliefs = load_beliefs(store, tracked=is_tracked(item))
    everything = (each for latest in beliefs for each in (latest, *latest.earlier))
    found = next((each for each in everything if each.item.id == item.id), None)
    if found is None:
        raise Gone
    add_words(store, [found])
    parts: list[Belief | SourceQuote] = [*found.earlier, *found.words]
    page = paginate(request, parts, size=PARTS_A_PAGE)
    return show(
        request,
        "belief",
        belief=found,
        here=page_of(item),
        page=page,
        earlier=[part for part in page if isinstance(part, Belief)],
        quotes=[part for part in page if isinstance(part, SourceQuote)],
    )
