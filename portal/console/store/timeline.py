from django.db.models import Case, Q, When
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from memory.access.gates import Power
from memory.models import TimelineEvent
from portal.common.paging import paginate
from portal.console.store.gate import Visit, store_view
from portal.console.store.item_queries import events_of, standing_of

Kind = TimelineEvent.Kind

FILTERS = {
    "": (gettext_lazy("All"), ~Q(kind=Kind.ROLLUP)),
    "follow-ups": (gettext_lazy("Follow-ups"), ~Q(follow_up="")),
    "summaries": (gettext_lazy("Summaries"), Q(kind=Kind.CONVERSATION)),
    "roll-ups": (gettext_lazy("Roll-ups"), Q(kind=Kind.ROLLUP)),
}


@store_view(get=Power.READ)
def timeline(request: HttpRequest, visit: Visit) -> HttpResponse:
    shown = request.GET["show"] if request.GET.get("show") in FILTERS else ""
    events = events_of(visit.store).filter(FILTERS[shown][1]).select_related("conversation")
    # Within a day, a conversation's summary leads what was said in it.
    order = (
        TruncDate("said_at").desc(),
        "-conversation__started_at",
        Case(When(kind=Kind.CONVERSATION, then=0), default=1),
        "said_at",
        "id",
    )
    page = paginate(request, events.order_by(*order), 40)
    return visit.render(
        request,
        "timeline",
        page=page,
        shown=shown,
        filters=[(name, label) for name, (label, _condition) in FILTERS.items()],
        rows=[(event, standing_of(event, visit.now)) for event in page],
    )
