"""Practice calls with a PAL. Where a language model is set, it speaks for the PAL."""

from contextlib import suppress
from importlib.resources import files
from time import monotonic
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from consolidation.health import cause_of
from memory import limits
from memory.access.gates import Caller, Power, access_pal, pals_visible_to
from memory.actions.conversations import end_conversation
from memory.actions.erasure import count_contents, erase_store
from memory.context.building import build_context
from memory.errors import Busy, Conflict, Refused
from memory.models import Conversation, Delivery, Document, Pal, PinnedMemory
from memory.providers.chat import ChatMessage, ChatModel
from memory.providers.errors import ModelError
from memory.search.recall import recalled_lines
from memory.shares import MODEL_CALLS, SCANS
from memory.threads import arrival, release_connection
from portal.actions.playground import (
    ensure_playground,
    jump_ahead,
    last_call,
    open_call,
    say_in_call,
    start_call,
)
from portal.common.conversations import mark_turns
from portal.common.forms import bind, refusals_on
from portal.common.http import render_dialog
from portal.console.access import access_playground
from portal.console.gate import ConsoleRequest, console_view
from portal.console.knowledge.listing import attached_to
from portal.console.playground_passages import after_turns, for_the_prompt, numbered_passages
from portal.console.store.deliveries import delivery_rows
from portal.console.store.gate import StoreVisit
from portal.console.store.learned import events_of, standing_of
from portal.models import Playground

ITEMS_SHOWN = 30
JUMPS = {
    "1": gettext_lazy("1 day"),
    "3": gettext_lazy("3 days"),
    "7": gettext_lazy("1 week"),
    "30": gettext_lazy("1 month"),
}
TURNS_SHOWN = 40
TIMEOUT_SECONDS = 60


class SayForm(forms.Form):
    text = forms.CharField(max_length=4000)
    role = forms.ChoiceField(choices=[("user", "user"), ("assistant", "assistant")], required=False)


class StartForm(forms.Form):
    topic = forms.CharField(max_length=limits.QUERY_CHARACTERS, required=False)


@console_view(get=Power.RUN)
def choose(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    pals = list(pals_visible_to(caller).order_by("name"))
    return render(request, "console/playground/choose.html", {"pals": pals})


@console_view(get=Power.RUN)
def playground(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    return _page(request, caller, access_pal(caller, pal_id))


@console_view(post=Power.RUN)
def start(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal, form = access_pal(caller, pal_id), bind(StartForm, request)
    if not form.is_valid():
        return _page(request, caller, pal, form=form)
    found = ensure_playground(pal, request.shell.membership.user, actor=caller.actor)
    start_call(found, topic=form.cleaned_data["topic"], actor=caller.actor)
    return _done(request, caller, pal)


@console_view(post=Power.RUN)
def say(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    store, form = access_playground(request.shell, pal_id).store, bind(SayForm, request)
    call = open_call(store)
    if form.is_valid():
        with refusals_on(form):
            say_in_call(
                call, form.cleaned_data["role"] or "user", form.cleaned_data["text"], actor=caller.actor
            )
            return _done(request, caller, store.pal)
    return _page(request, caller, store.pal, form=form)


@console_view(post=Power.RUN)
def reply(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    store = access_playground(request.shell, pal_id).store
    call = last_call(store)
    if call and _is_pals_turn(call):
        position = call.next_position
        try:
            with MODEL_CALLS.place():
                words = reply_in(call, StoreVisit(caller, store))
        except Busy as busy:
            # Said in the call, beside Try again. A toast alone would leave the PAL "thinking".
            page = _page(request, caller, store.pal, failure=busy.message)
            return (
                page if request.htmx else HttpResponse(page.content, status=busy.status, headers=busy.headers)
            )
        except ModelError as error:
            return _page(request, caller, store.pal, failure=cause_of(error.code))
        # They spoke again or hung up while the model was thinking, so this reply is stale.
        with suppress(Conflict):
            if open_call(store).id == call.id:
                say_in_call(call, "assistant", words, position=position, actor=caller.actor)
    return _done(request, caller, store.pal)


@console_view(post=Power.RUN)
def end(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    store = access_playground(request.shell, pal_id).store
    if call := last_call(store):
        end_conversation(call, actor=caller.actor)
    return _done(request, caller, store.pal)


@console_view(post=Power.RUN)
def jump(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    found = access_playground(request.shell, pal_id)
    if request.POST.get("days") not in JUMPS:
        raise Refused(_("Choose how far to jump."))
    jump_ahead(found, int(request.POST["days"]), actor=caller.actor)
    return _done(request, caller, found.store.pal)


@console_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def start_over(request: ConsoleRequest, caller: Caller, pal_id: str) -> HttpResponse:
    store, back = (
        access_playground(request.shell, pal_id).store,
        reverse("console:playground_pal", args=[pal_id]),
    )
    if request.method == "POST":
        erase_store(store, actor=caller.actor)
        messages.success(request, _("The practice store is erased, and the clock is back at today."))
        return redirect(back)
    counts = count_contents(store)
    template = "console/playground/start_over.html"
    return render_dialog(request, template, title=_("Start over?"), back=back, counts=counts)


def _done(request: ConsoleRequest, caller: Caller, pal: Pal) -> HttpResponse:
    return _page(request, caller, pal) if request.htmx else redirect("console:playground_pal", pal.public_id)


def _is_pals_turn(call: Conversation) -> bool:
    if not settings.MODEL or call.ended_at or call.sealed_because:
        return False
    return call.turns.values_list("role", flat=True).last() != "assistant"


def _page(request: ConsoleRequest, caller: Caller, pal: Pal, **extra: Any) -> HttpResponse:
    context = {"pal": pal, "clock": timezone.now(), "jumps": JUMPS, **extra}
    if found := Playground.objects.of(pal, request.shell.membership.user).first():
        visit = StoreVisit(caller, found.store)
        visit.enter()
        # Read before the memory, or the page could see learning as done and still show the old memory.
        call = last_call(found.store)
        context |= {"playground": found, "store": found.store, "clock": visit.now, **_memory(visit)}
        context |= _call(call, visit) if call else {}
    return render(request, "console/playground/page.html", context)


def _call(call: Conversation, visit: StoreVisit) -> dict[str, Any]:
    run = call.runs.order_by("-created_at").first()
    live = call.ended_at is None
    turns = list(call.turns.unexpired())
    return {
        "call": call,
        "live": live,
        "turns": mark_turns(turns),
        "passages_after": after_turns(numbered_passages(call, visit), turns),
        "handed": build_context(visit.store, call.started_at, conversation=call, topic=call.topic)
        if live
        else None,
        "recalled": _recalled(call, visit) if live else [],
        "pals_turn": _is_pals_turn(call),
        "loading": attached_to(visit.store.pal).filter(status__in=Document.UNFINISHED, version=0).count(),
        "run": run,
        "cause": cause_of(run.error_code) if run and run.state != "succeeded" else "",
    }


def _recalled(call: Conversation, visit: StoreVisit) -> list[str]:
    rows = delivery_rows(visit, list(call.deliveries.filter(way=Delivery.Way.RECALL).order_by("id")))
    return [item.text for row in rows for item in row.items if item.text]


def _memory(visit: StoreVisit) -> dict[str, Any]:
    store = visit.store
    events = events_of(store).prefetch_related(None).without_summaries().without_tracked()
    return {
        "pins": list(PinnedMemory.objects.reaching(store).in_force(visit.now)),
        "facts": list(store.facts.current(visit.now).order_by("-confirmed_at", "id")[:ITEMS_SHOWN]),
        "events": [
            (event, standing_of(event, visit.now))
            for event in events.filter(superseded=False).order_by("-said_at", "id")[:ITEMS_SHOWN]
        ],
    }


def reply_in(conversation: Conversation, visit: StoreVisit) -> str:
    """The model reads the saved turns, from which secrets are already gone. Raises ModelError."""
    store, recalled = visit.store, recalled_lines(conversation, visit.store)
    context = build_context(
        store, conversation.started_at, conversation=conversation, topic=conversation.topic
    )
    prompt = (files(__package__) / "playground_prompt.md").read_text(encoding="utf-8")
    system = prompt.format(name=store.pal.name, objective=store.pal.role.objective, context=context.text)
    system += "".join(f"\nThis call has brought to mind: {line}" for line in recalled)
    system += for_the_prompt(numbered_passages(conversation, visit))
    messages = [
        ChatMessage(role="system", content=system),
        ChatMessage(role="user", content="(They join the call.)"),
    ]
    for turn in list(conversation.turns.all())[-TURNS_SHOWN:]:
        # Some servers insist that the speakers take turns.
        if messages[-1]["role"] == turn.role:
            messages[-1]["content"] += f"\n{turn.text}"
        else:
            messages.append(ChatMessage(role=turn.role, content=turn.text))  # type: ignore[typeddict-item]
    release_connection()
    return ChatModel().text(messages, timeout=arrival() + TIMEOUT_SECONDS - monotonic())
