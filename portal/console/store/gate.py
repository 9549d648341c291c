"""The way into a store's pages: the role, then support's reason, then one audit entry for the visit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, wraps
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.access.actors import Actor
from memory.access.gates import Caller, Power, access_store
from memory.actions.audit import record_view, record_views
from memory.db.transactions import atomic, lock_store
from memory.models import Audit, AuditEntry, OffLimitsTopic, PinnedMemory, Store
from memory.screening.topics import match_texts
from portal.console.gate import ConsoleRequest, View, console_view

VISIT = timedelta(minutes=30)


def stores_open_to(caller: Caller, store_ids: Iterable[UUID], *, any_visit: bool = False) -> set[UUID]:
    """Those in which the member has a visit on record that still lasts. Support's must have a reason."""
    visits = AuditEntry.objects.filter(
        store_id__in=store_ids,
        action=Audit.STORE_VIEWED,
        actor_kind=caller.actor.kind,
        actor_id=caller.actor.id,
        at__gt=timezone.now() - VISIT,
    )
    if caller.power < Power.RUN and not any_visit:
        visits = visits.filter(reason__isnull=False)
    return set(filter(None, visits.values_list("store_id", flat=True)))


@dataclass
class StoreVisit:
    caller: Caller
    store: Store

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @property
    def is_support(self) -> bool:
        return self.caller.power < Power.RUN

    @property
    def is_playground(self) -> bool:
        return hasattr(self.store, "playground")

    @cached_property
    def now(self) -> datetime:
        """In the person's zone. A playground store lives by the playground's clock."""
        return (self.store.playground.clock if self.is_playground else timezone.now()).astimezone(
            self.store.zone
        )

    @cached_property
    def topics(self) -> list[OffLimitsTopic | None]:
        """For support, None in place of each."""
        return [None if self.is_support else topic for topic in self.store.topics.all()]

    @cached_property
    def may_resume(self) -> bool:
        """Support may undo a pause of their own, and nobody else's."""
        if not self.is_support:
            return True
        pauses = AuditEntry.objects.of_store(self.store).filter(action=Audit.STORE_PAUSED)
        last = pauses.order_by("-at").values_list("actor_kind", "actor_id").first()
        return last == (self.actor.kind, self.actor.id)

    def is_open(self) -> bool:
        return bool(stores_open_to(self.caller, [self.store.id]))

    def enter(self) -> bool:
        """Record the visit, unless it is on record. False if support has yet to give a reason."""
        if self.is_open():
            return True
        if not self.is_support:
            self.open()
        return not self.is_support

    @atomic
    def open(self, reason: str = "") -> None:
        # Two tabs that open at once are one visit.
        lock_store(self.store)
        if not self.is_open():
            record_view(self.store, actor=self.actor, reason=reason)

    def mask_pins(self, pins: Iterable[PinnedMemory]) -> list[PinnedMemory]:
        """For support, blank the text of pins on an off-limits topic, which would give the topic away."""
        pins = list(pins)
        # Support can read a PAL's pins on its own page, so blanking one here is what would give a topic away.
        own = [pin for pin in pins if pin.store_id]
        if self.is_support and own:
            topics = OffLimitsTopic.objects.filter(store__in={self.store.id, *(pin.store_id for pin in own)})
            names = [subject for topic in topics for subject in topic.subjects]
            hits = match_texts(names, [f"{pin.text} {pin.key}" for pin in own]) if names else []
            for pin in (pin for pin, hit in zip(own, hits, strict=False) if hit):
                pin.text, pin.key = _("[Hidden from support: it touches an off-limits topic]"), ""
        return pins

    def url(self, name: str = "store", *arguments: Any) -> str:
        return reverse(f"console:{name}", args=[self.store.id, *arguments])

    def render(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        """Render one of templates/console/store/. A dialog also takes `title` and `back`."""
        shared = {"visit": self, "store": self.store, "back": self.url()}
        return render(request, f"console/store/{template}.html", shared | context)


def store_view(
    *, get: Power | None = None, post: Power | None = None, content: bool = True
) -> Callable[[View], View]:
    """Call the view as `view(request, visit, **arguments)`. Without `content` it shows nothing remembered."""

    def decorate(view: View) -> View:
        @console_view(get=get, post=post)
        @wraps(view)
        def gated(request: ConsoleRequest, caller: Caller, store_id: UUID, **given: Any) -> HttpResponseBase:
            visit = StoreVisit(caller, access_store(caller, store_id))
            if content and not visit.enter():
                here = request.htmx.current_url_abs_path if request.htmx else request.get_full_path()
                return redirect(reverse("console:store_reason", args=[store_id], query={"next": here or ""}))
            return view(request, visit, **given)

        return gated

    return decorate


def page_behind(request: ConsoleRequest, otherwise: str) -> str:
    """The page that a dialog was opened from. Without JavaScript that is known only from a link's `next`."""
    path = request.GET.get("next") or (request.htmx.current_url_abs_path if request.htmx else None)
    return path if path and path.startswith("/console/") and path.isprintable() else otherwise


def note_glimpses(caller: Caller, stores: Iterable[Store]) -> None:
    """A page shows content of these stores outside their own pages. That is a visit to each of them too."""
    by_id = {store.id: store for store in stores}
    on_record = stores_open_to(caller, by_id, any_visit=True)
    if unrecorded := [store for store in by_id.values() if store.id not in on_record]:
        record_views(unrecorded, actor=caller.actor)
