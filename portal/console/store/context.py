"""The exact text that a PAL would be handed. Looking at it records no delivery and uses up no follow-up."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Power
from memory.actions.stores import groups_of
from memory.context.building import DEFAULT_TOKENS, Context
from memory.context.explaining import Why, explain_context
from memory.context.lines import HEADINGS, pin_line
from memory.models import PinnedMemory, Store
from portal.common.forms import DayField
from portal.common.http import PageRequest
from portal.console.search_form import SearchForm
from portal.console.store.gate import StoreVisit, note_glimpses, store_view, stores_open_to

LISTED_FOR_A_REASON = 50
REASONS = {
    Why.WITHHELD: gettext_lazy("Memory is paused, off or not opted into"),
    Why.BUDGET: gettext_lazy("No room in the budget"),
    Why.MARKED_WRONG: gettext_lazy("The person marked it as wrong"),
    Why.PIN_WINS: gettext_lazy("A pin says otherwise"),
    Why.PIN_EXPIRED: gettext_lazy("The pin has expired"),
    Why.SPEAKER_WITHHELD: gettext_lazy("Whoever said it has paused"),
    Why.PINS_ONLY: gettext_lazy("The group is set to pins only"),
    Why.AWAITS_APPROVAL: gettext_lazy("Waiting for approval"),
    Why.HISTORY: gettext_lazy("No longer true"),
    Why.LAPSED: gettext_lazy("A passing state that has lapsed"),
    Why.FURTHER_AHEAD: gettext_lazy("Nearer plans come first"),
    Why.WAITING_ITS_TURN: gettext_lazy("Other follow-ups come first"),
    Why.SETTLED: gettext_lazy("Already asked about or settled"),
    Why.NOT_TO_ASK: gettext_lazy("Not to be asked about"),
    Why.STALE: gettext_lazy("Too late to follow up"),
    Why.ROLLED_UP: gettext_lazy("Folded into a roll-up"),
    Why.REPEATS: gettext_lazy("Adds nothing to the rest"),
}


class ContextForm(SearchForm):
    private_field = "topic"

    topic = forms.CharField(
        label=gettext_lazy("What the call is about"), max_length=limits.QUERY_CHARACTERS, required=False
    )
    day = DayField(label=gettext_lazy("For a call on"), required=False)
    budget = forms.IntegerField(
        label=gettext_lazy("Token budget"), min_value=0, max_value=100_000, required=False
    )
    groups = forms.MultipleChoiceField(
        label=gettext_lazy("With these groups"), required=False, widget=forms.CheckboxSelectMultiple
    )
    # A form with no box ticked sends no `groups`, so this tells that from a first visit.
    chosen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: PageRequest, visit: StoreVisit, groups: Sequence[Store]) -> None:
        super().__init__(request, visit.caller.account)
        asked = {name: value for name, value in self.data.items() if value}
        if not asked.keys() & {"groups", "chosen"}:
            asked["groups"] = [str(group.id) for group in usual_groups(visit.store)]
        self.data = {"day": visit.now.date(), "budget": DEFAULT_TOKENS, **asked, "chosen": "1"}
        if groups:
            self.fields["groups"].choices = [(group.id, group.group_tag) for group in groups]  # type: ignore[attr-defined]
        else:
            del self.fields["groups"], self.fields["chosen"]

    def clean_groups(self) -> list[str]:
        if len(self.cleaned_data["groups"]) > limits.GROUPS:
            raise forms.ValidationError(_("A call belongs to at most %d groups.") % limits.GROUPS)
        return self.cleaned_data["groups"]


def usual_groups(store: Store) -> list[Store]:
    """Those of the person's latest conversation that had any."""
    latest = store.conversations.exclude(groups=None).order_by("-started_at").first()
    return groups_of(latest) if latest else []


@store_view(get=Power.READ, post=Power.READ)
def context(request: PageRequest, visit: StoreVisit) -> HttpResponse:
    joined = Store.objects.filter(group_conversations__store=visit.store).distinct().order_by("group_tag")
    form = ContextForm(request, visit, list(joined))
    return form.respond(lambda: _page(request, visit, form, joined))


def _page(
    request: PageRequest, visit: StoreVisit, form: ContextForm, joined: Iterable[Store]
) -> HttpResponse:
    if not form.is_valid():
        return visit.render(request, "context", form=form)
    at = datetime.combine(form.cleaned_data["day"] or visit.now.date(), visit.now.timetz())
    budget = form.cleaned_data["budget"]
    groups = [group for group in joined if str(group.id) in form.cleaned_data["groups"]]
    note_glimpses(visit.caller, groups)
    explanation = explain_context(
        visit.store,
        at,
        max_tokens=DEFAULT_TOKENS if budget is None else budget,
        groups=groups,
        topic=form.cleaned_data["topic"],
    )
    # Support's reason covers what this person's call would get, and not all else that their groups hold.
    closed = {group.id for group in groups} if visit.is_support else set()
    closed -= stores_open_to(visit.caller, closed)
    left_out = {
        why: readable
        for why, items in explanation.left_out.items()
        if (readable := [item for item in items if item.store_id not in closed])
    }
    visit.mask_pins(item for items in left_out.values() for item in items if isinstance(item, PinnedMemory))
    return visit.render(
        request,
        "context",
        form=form,
        made=explanation.context,
        closed_groups=[group for group in groups if group.id in closed],
        text=_masked_for_support(visit, explanation.context)
        if visit.is_support
        else explanation.context.text,
        left_out=[
            (REASONS[why], items[:LISTED_FOR_A_REASON], len(items), len(items[LISTED_FOR_A_REASON:]))
            for why, items in left_out.items()
        ],
    )


def _masked_for_support(visit: StoreVisit, made: Context) -> str:
    served = PinnedMemory.objects.filter(id__in=[line.id for line in made.lines if line.kind == "pin"])
    pins = {pin.id: pin_line(pin).text for pin in visit.mask_pins(served)}
    instead = {}
    for line in made.lines:
        if line.heading == HEADINGS["off_limits"]:
            instead[f"- {line.text}"] = "- " + _("[Hidden from support]")
        elif line.kind == "pin":
            instead[f"- {line.text}"] = "- " + pins.get(line.id, "")  # type: ignore[arg-type]
    return "\n".join(instead.get(line, line) for line in made.text.split("\n"))
