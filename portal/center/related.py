"""What a spoken request to forget left for the person to decide on."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.related import answer_unseen, unseen_related
from memory.models import Store
from memory.shares import SCANS
from portal.center.gate import CenterRequest, center_view, done, done_forgetting, show, way_back
from portal.common.plans import forgotten_in_words
from portal.common.related import list_has_changed, related_choices, ticked_refs

# Any others are offered once these have been answered.
MOST_SHOWN = 50


@center_view("GET", "POST")
@SCANS.limit
def review(request: CenterRequest, store: Store) -> HttpResponse:
    shown, problem = request.POST.getlist("shown"), ""
    if "keep" in request.POST:
        answer_unseen(store, forget=[], shown=shown, actor=PERSON)
        return done(request, _("Nothing more was forgotten."), "about")
    waiting = unseen_related(store)
    if request.method == "POST":
        refs = ticked_refs(request.POST, store)
        if refs and {entry.ref for entry in waiting}.issuperset(refs):
            plan = answer_unseen(store, forget=refs, shown=shown, actor=PERSON)
            return done_forgetting(request, forgotten_in_words(plan), "about")
        problem = (
            _("Nothing is ticked. Tick what should go, or keep them.") if refs == [] else list_has_changed()
        )
    if not waiting:
        if request.method == "POST":
            return done(request, _("There is nothing left to choose from."), "about")
        return redirect(way_back(request, "about"))
    return show(
        request,
        "dialogs/related",
        title=_("Forget these too?"),
        back=way_back(request, "about"),
        choices=related_choices(
            waiting[:MOST_SHOWN], for_person=True, pal=store.pal.name, ticked=request.POST.getlist("also")
        ),
        problem=problem,
    )
