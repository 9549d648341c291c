"""Whose pins a page is about. A store's and a PAL's have the same pages, at different addresses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone

from memory.access.actors import Actor
from memory.access.gates import Caller, Power, access_pal
from memory.context.building import DEFAULT_TOKENS
from memory.context.lines import pin_line
from memory.models import Pal, PinnedMemory, PinOwner
from memory.text.token_count import count_tokens
from portal.common.http import render_dialog
from portal.console.gate import ConsoleRequest, View, console_view
from portal.console.store.gate import StoreVisit, store_view


def tokens_of(pin: PinnedMemory) -> int:
    return count_tokens(pin_line(pin).text)


@dataclass(frozen=True)
class PinCost:
    """What pins add to each context, in tokens."""

    own: int
    from_pal: int = 0
    usual_budget = DEFAULT_TOKENS

    @property
    def total(self) -> int:
        return self.own + self.from_pal

    @property
    def is_high(self) -> bool:
        return self.total > self.usual_budget


@dataclass(frozen=True)
class PinBoard:
    owner: PinOwner
    actor: Actor
    visit: StoreVisit | None = None

    @property
    def is_for_everyone(self) -> bool:
        return isinstance(self.owner, Pal)

    @property
    def route(self) -> str:
        """How the names of its URLs begin."""
        return "console:pal_pin" if self.is_for_everyone else "console:pin"

    @property
    def key(self) -> UUID | str:
        """The owner's id in those URLs."""
        return self.owner.public_id if isinstance(self.owner, Pal) else self.owner.id

    @property
    def url(self) -> str:
        return reverse(f"{self.route}s", args=[self.key])

    @property
    def now(self) -> datetime:
        return self.visit.now if self.visit else timezone.now()

    @property
    def zone(self) -> tzinfo:
        """For a file's times: the person's own zone, as in an import, or else the reader's."""
        person = self.visit.store.participant if self.visit else None
        return (
            self.visit.store.zone
            if self.visit and person and person.timezone
            else timezone.get_current_timezone()
        )

    def pal_pins(self) -> list[PinnedMemory]:
        """Those that a store gets from its PAL."""
        return list(self.visit.store.pal.pins.in_force(self.now)) if self.visit else []

    def cost(self, pins: Iterable[PinnedMemory]) -> PinCost:
        """If these were the owner's pins."""
        own = sum(tokens_of(pin) for pin in pins if pin.is_in_force(self.now))
        return PinCost(own, sum(map(tokens_of, self.pal_pins())))

    def dialog(self, request: HttpRequest, template: str, *, back: str = "", **context: Any) -> HttpResponse:
        return render_dialog(
            request, f"console/pins/{template}.html", back=back or self.url, board=self, **context
        )


def pin_view(*, get: Power | None = None, post: Power | None = None) -> Callable[[View], View]:
    """Call the view as `view(request, board)`, with a `pin_id` if the URL names a pin."""

    def decorate(view: View) -> View:
        @store_view(get=get, post=post)
        def of_store(request: ConsoleRequest, visit: StoreVisit, **ids: UUID) -> HttpResponseBase:
            return view(request, PinBoard(visit.store, visit.actor, visit), *ids.values())

        @console_view(get=get, post=post)
        def of_pal(request: ConsoleRequest, caller: Caller, pal_id: str, **ids: UUID) -> HttpResponseBase:
            return view(request, PinBoard(access_pal(caller, pal_id), caller.actor), *ids.values())

        @wraps(view)
        def gated(request: ConsoleRequest, **given: Any) -> HttpResponseBase:
            return (of_store if "store_id" in given else of_pal)(request, **given)

        return gated

    return decorate
