"""The review list: flags, pin conflicts and unconfirmed observations, across the account."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.context.review import flagged_in, observations_in, pin_conflicts_in
from memory.forgetting.contents import Item
from memory.models import PinnedMemory, ProfileFact
from portal.common.http import paginate
from portal.console.gate import console_view
from portal.console.store.gate import note_glimpses

TABS = {
    "flags": gettext_lazy("Flags"),
    "conflicts": gettext_lazy("Pin conflicts"),
    "observations": gettext_lazy("Observations"),
}
MOST_COUNTED = 99


@dataclass(frozen=True)
class ReviewRow:
    item: Item
    noun: str
    """How its URLs' names begin."""
    overruled_by: PinnedMemory | None


@console_view(get=Power.RUN)
def review(request: HttpRequest, caller: Caller) -> HttpResponse:
    account, now = caller.account, timezone.now()
    lists = {
        "flags": flagged_in(account),
        "conflicts": pin_conflicts_in(account, now),
        "observations": observations_in(account, now),
    }
    shown = request.GET["show"] if request.GET.get("show") in lists else "flags"
    page = paginate(request, cast(Sequence[Item], lists[shown]))
    if page.previous and not page.rows:
        # The last row of the last page has just been decided.
        return redirect(f"{request.path}?show={shown}")
    note_glimpses(caller, [item.store for item in page])
    counts = {name: len(each.ids(MOST_COUNTED + 1)) for name, each in lists.items()}
    context = {
        "page": page,
        "rows": [_row(item, shown) for item in page],
        "shown": shown,
        "tabs": [
            (name, TABS[name], f"{MOST_COUNTED}+" if n > MOST_COUNTED else n) for name, n in counts.items()
        ],
        "and_back": "?" + urlencode({"next": request.get_full_path()}),
    }
    return render(request, "console/review/list.html", context)


def _row(item: Item, shown: str) -> ReviewRow:
    if isinstance(item, ProfileFact):
        return ReviewRow(item, "fact", item.contradicts if shown == "conflicts" else None)
    return ReviewRow(item, "event", None)
