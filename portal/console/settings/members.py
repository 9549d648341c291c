from uuid import UUID

from allauth.mfa.models import Authenticator
from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.models import Membership
from portal.actions.accounts import change_role, invite_member, remove_member, withdraw_invitation
from portal.common.forms import bind, explained, refusals_on
from portal.common.http import origin_of, render_dialog
from portal.console.access import access_invitation, access_membership
from portal.console.gate import ConsoleRequest, console_view

Role = Membership.Role


def role_choices() -> list[tuple[str, str]]:
    return [
        (
            Role.SUPPORT,
            explained(_("Support"), _("Reads, audits and pauses, and gives a reason for each visit.")),
        ),
        (
            Role.DEVELOPER,
            explained(_("Developer"), _("Does everything but manage members and delete the account.")),
        ),
        (Role.OWNER, explained(_("Owner"), _("Does everything."))),
    ]


class MemberRoleForm(forms.Form):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"), choices=role_choices, initial=Role.DEVELOPER, widget=forms.RadioSelect
    )


class InvitationForm(MemberRoleForm):
    field_order = ["email", "role"]

    email = forms.EmailField(
        label=gettext_lazy("E-mail address"),
        max_length=254,
        widget=forms.EmailInput(attrs={"autocomplete": "off"}),
    )


@console_view(get=Power.READ)
def members(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    has_mfa = Exists(Authenticator.objects.filter(user=OuterRef("user"), type=Authenticator.Type.TOTP))
    context = {
        "members": caller.account.memberships.select_related("user")
        .annotate(has_mfa=has_mfa)
        .order_by("created_at"),
        "invitations": caller.account.invitations.order_by("email"),
    }
    return render(request, "console/settings/members.html", context)


@console_view(get=Power.OWN, post=Power.OWN)
def invite(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    form = bind(InvitationForm, request)
    if form.is_valid():
        with refusals_on(form):
            link = invite_member(request.shell.membership, **form.cleaned_data, origin=origin_of(request))
            if link:
                return _dialog(request, "invited", _("Send them this link"), link=link, **form.cleaned_data)
            return _done(request, _("The invitation is on its way."))
    return _dialog(request, "invite", _("Invite a member"), form=form)


@console_view(post=Power.OWN)
def withdraw(request: ConsoleRequest, caller: Caller, invitation_id: UUID) -> HttpResponse:
    withdraw_invitation(access_invitation(caller, invitation_id), by=request.shell.membership.user)
    return _done(request, _("The invitation is withdrawn."))


@console_view(get=Power.OWN, post=Power.OWN)
def role(request: ConsoleRequest, caller: Caller, membership_id: int) -> HttpResponse:
    member = access_membership(caller, membership_id)
    form = bind(MemberRoleForm, request, initial={"role": member.role})
    if form.is_valid():
        with refusals_on(form):
            change_role(member, form.cleaned_data["role"], by=request.shell.membership.user)
            return _done(request, _("The role is changed."))
    return _dialog(request, "role", _("Change a role"), form=form, member=member)


@console_view(get=Power.OWN, post=Power.OWN)
def remove(request: ConsoleRequest, caller: Caller, membership_id: int) -> HttpResponse:
    member = access_membership(caller, membership_id)
    form = bind(forms.Form, request)
    if form.is_valid():
        with refusals_on(form):
            remove_member(member, by=request.shell.membership.user)
            return _done(request, _("The member is removed."))
    return _dialog(request, "remove", _("Remove this member?"), form=form, member=member)


def _dialog(request: ConsoleRequest, name: str, title: str, **context: object) -> HttpResponse:
    template = f"console/settings/member_{name}.html"
    return render_dialog(request, template, title=title, back=reverse("console:members"), **context)


def _done(request: ConsoleRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("console:members")
