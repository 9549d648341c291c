"""Removing the demo data."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.access.gates import Caller, Power
from memory.actions.erasure import count_contents
from memory.shares import SCANS
from portal.actions.demo import remove_demo, unused_demo_pals
from portal.common.http import render_dialog
from portal.console.gate import console_view


@console_view(get=Power.ADMIN, post=Power.ADMIN)
@SCANS.limit
def remove(request: HttpRequest, caller: Caller) -> HttpResponse:
    account, back = caller.account, reverse("console:overview")
    if request.method == "POST":
        people, pals, documents = remove_demo(account, actor=caller.actor)
        went = {
            "people": ngettext("%d invented person", "%d invented people", people) % people,
            "pals": ngettext("%d PAL", "%d PALs", pals) % pals,
            "documents": ngettext("%d document", "%d documents", documents) % documents,
        }
        messages.success(
            request, _("The demo data is removed: %(people)s, %(pals)s and %(documents)s.") % went
        )
        return redirect(back)
    going = unused_demo_pals(account).order_by("name")
    return render_dialog(
        request,
        "console/demo_remove.html",
        title=_("Remove the demo data?"),
        back=back,
        people=account.participants.filter(is_demo=True).order_by("name"),
        going=going,
        documents=account.documents.filter(is_demo=True),
        staying=account.pals.filter(is_demo=True).exclude(id__in=going).order_by("name"),
        counts=count_contents(account.stores.filter(participant__is_demo=True)),
    )
