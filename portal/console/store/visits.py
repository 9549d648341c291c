"""Support's reason for a visit, and the record of everyone's."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Power
from memory.models import AuditEntry
from memory.text.cleaning import clean, one_line
from memory.text.markers import has_words
from portal.common.forms import bind
from portal.common.http import paginate
from portal.console.audit_lines import audit_lines
from portal.console.store.gate import VISIT, StoreVisit, store_view


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        help_text=gettext_lazy("The person can read this in their memory center."),
        max_length=500,
        widget=forms.TextInput(
            {"autocomplete": "off", "placeholder": gettext_lazy("Ticket 4411: they asked what is kept")}
        ),
    )

    def clean_reason(self) -> str:
        reason = one_line(clean(self.cleaned_data["reason"]))
        if not has_words(reason):
            raise forms.ValidationError(_("Give the reason in words."))
        return reason


@store_view(get=Power.READ, post=Power.READ, content=False)
def reason(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    asked = request.GET.get("next", "")
    onward = asked if asked.startswith(visit.url()) and asked.isprintable() else visit.url()
    if not visit.is_support or visit.is_open():
        return redirect(onward)
    form = bind(ReasonForm, request)
    if form.is_valid():
        visit.open(form.cleaned_data["reason"])
        return redirect(onward)
    return visit.render(request, "reason", form=form, minutes=VISIT.seconds // 60)


@store_view(get=Power.READ, content=False)
def audit(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    page = paginate(request, AuditEntry.objects.of_store_and_its_person(visit.store).newest_first(), 50)
    return visit.render(request, "audit", page=page, lines=audit_lines(visit.caller, page.rows))
