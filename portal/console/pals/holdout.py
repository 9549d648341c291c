"""Does memory help? The comparison with a PAL's hold-out group."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Caller, Power, access_pal
from memory.actions.pals import change_pal
from memory.context import holdout
from portal.common.forms import bind
from portal.console.gate import console_view

# Each measure's name, what it means, and whether it is a share.
MEASURES = {
    "completed": (gettext_lazy("Completed"), gettext_lazy("As the runtime reports it"), True),
    "rating": (gettext_lazy("Rating"), gettext_lazy("As the runtime reports it"), False),
    "length": (gettext_lazy("Length"), gettext_lazy("Messages in a conversation"), False),
    "returned": (gettext_lazy("Came back"), gettext_lazy("Within 14 days of their first talk"), True),
}


class ShareForm(forms.Form):
    holdout_percent = forms.IntegerField(
        label=gettext_lazy("Percent of people to hold out"),
        help_text=gettext_lazy(
            "Nothing is saved or recalled for them. Raising it keeps the same people and adds more."
        ),
        min_value=0,
        max_value=limits.HOLDOUT_PERCENT,
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def comparison(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal = access_pal(caller, pal_id)
    form = bind(ShareForm, request, initial={"holdout_percent": pal.holdout_percent})
    if form.is_valid():
        change_pal(pal, **form.cleaned_data, actor=caller.actor)
        messages.success(request, _("Saved."))
        return redirect("console:pal_holdout", pal_id)
    rows = [_row(each) for each in holdout.compare(pal, timezone.now())]
    started = pal.conversations.filter(held_out__isnull=False).exists()
    context = {"pal": pal, "form": form, "rows": rows, "started": started, "enough": holdout.ENOUGH_PEOPLE}
    return render(request, "console/pals/holdout.html", context)


def _row(each: holdout.Comparison) -> dict[str, object]:
    title, meaning, is_share = MEASURES[each.measure]

    def figures(estimate: holdout.Estimate | None, sign: str = "") -> list[str]:
        form = f"{sign}.0%" if is_share else f"{sign}.1f"
        return [format(n, form) for n in (estimate.value, estimate.low, estimate.high)] if estimate else []

    groups = [
        (_("With memory"), figures(each.with_memory), each.people[0]),
        (_("Held out"), figures(each.held_out), each.people[1]),
    ]
    difference = figures(each.difference, "+")
    return {
        "title": title,
        "meaning": meaning,
        "groups": groups,
        "difference": difference,
        "verdict": each.verdict,
    }
