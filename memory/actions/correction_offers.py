"""Where else a correction could be made: "Dog Rex is a labrador", once Rex has been corrected to Max.

The offer is worked out when the correction is made, since the old words are gone afterwards. It is kept on
the corrected item as ids, offsets and hashes, so forgetting has no words to find in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.forgetting.contents import Item
from memory.language.quotations import as_note, is_quotation, quoted_parts
from memory.language.swaps import Edit, Swap, edited, find_edits, find_swaps
from memory.models import PinnedMemory, ProfileFact, TimelineEvent
from memory.models.learned import SERVED_TO_GROUP
from memory.search.same_matter import same_matter
from memory.text.spans import Span

Reason = Literal["wrong", "changed"]
Target = ProfileFact | TimelineEvent | PinnedMemory

# Accepting corrects each in turn, under the store's lock.
MOST_OFFERED = 50
_MOST_READ = 500


@dataclass(frozen=True)
class OfferedCorrection:
    target: Target
    corrected_text: str
    dates: tuple[date | None, date | None] | None
    """For another mention of a plan whose date was corrected."""

    @property
    def ref(self) -> str:
        return str(self.target.id)

    @property
    def text(self) -> str:
        return self.target.text

    @property
    def kind(self) -> str:
        return {ProfileFact: "fact", TimelineEvent: "event", PinnedMemory: "pin"}[type(self.target)]


def make_offer(old: Item, corrected: Item, reason: Reason) -> dict[str, Any]:
    """The value for `corrected.correction_offer`. `old` is the item as it was."""
    swaps = find_swaps(as_note(old.text), corrected.text) if old.text != corrected.text else []
    edits = {target: edits_in(target.text, swaps, corrected.text) for target in _holding(swaps, old, reason)}
    moving = _on_the_old_date(old, corrected)
    targets = [target for target in dict.fromkeys([*moving, *edits]) if target in moving or edits[target]]
    entries = {
        str(target.id): {
            "edits": [[*edit.old, *edit.new] for edit in edits.get(target, ())],
            "moves": target in moving,
            "digest": _digest(corrected, target),
        }
        for target in targets[:MOST_OFFERED]
    }
    return {"reason": reason, "entries": entries} if entries else {}


def offered_corrections(item: Item, actor: Actor) -> list[OfferedCorrection]:
    """Those that the actor may make, less any where either text has changed since."""
    entries, found = item.correction_offer.get("entries"), []
    for target in _open_to(actor, item, list(entries)) if entries else ():
        entry = entries[str(target.id)]
        if entry["digest"] != _digest(item, target):
            continue
        edits = [Edit(Span(*offsets[:2]), Span(*offsets[2:])) for offsets in entry["edits"]]
        text = edited(target.text, edits, item.text)
        longest = limits.PIN_CHARACTERS if isinstance(target, PinnedMemory) else limits.ITEM_CHARACTERS
        if len(text) <= longest:
            found.append(OfferedCorrection(target, text, _dates_of(item) if entry["moves"] else None))
    return found


def edits_in(text: str, swaps: Sequence[Swap], corrected: str) -> list[Edit]:
    """In a quotation, the words that we put around the person's are left alone."""
    parts = quoted_parts(text) if is_quotation(text) else [Span(0, len(text))]
    return [edit for edit in find_edits(text, swaps, corrected) if any(map(edit.old.overlaps, parts))]


def _holding(swaps: Sequence[Swap], item: Item, reason: Reason) -> Iterator[Target]:
    if not swaps:
        return
    store = item.store
    holds = Q(*(Q(text__icontains=swap.old.split()[0]) for swap in swaps), _connector=Q.OR)
    facts, events = store.facts.all(), store.events.without_summaries().without_tracked()
    if reason == "changed":
        # What is over was true as it stands.
        today = timezone.localdate(timezone=store.zone)
        facts = facts.current(timezone.now())
        events = events.filter(Q(ends_on__gte=today) | Q(ends_on=None, follow_up__in=["waiting", "asked"]))
        events = events.filter(superseded=False)
    yield from store.pins.filter(holds)
    for rows in (facts, events):
        yield from rows.filter(holds).exclude(id=item.id).order_by("-confirmed_at", "id")[:_MOST_READ]


def _on_the_old_date(old: Item, corrected: Item) -> Sequence[Target]:
    if not isinstance(old, TimelineEvent) or not old.starts_on or _dates_of(old) == _dates_of(corrected):
        return []
    that_day = old.store.events.without_summaries().without_tracked()
    that_day = that_day.filter(starts_on=old.starts_on, superseded=False)
    return same_matter(old, list(that_day.exclude(id__in=[old.id, corrected.id])[:MOST_OFFERED]))


def _open_to(actor: Actor, item: Item, ids: Sequence[str]) -> Iterator[Target]:
    """Each side changes only its own pins, and a member of a group only what they gave to it."""
    store, by_person = item.store, actor.kind == "person"
    allowed = Q(contributor=item.contributor_id) if by_person else SERVED_TO_GROUP
    tables: list[QuerySet[Any]] = [store.facts.all(), store.events.all()]
    for rows in tables:
        yield from rows.filter(allowed, id__in=ids).order_by("-confirmed_at", "text")
    author = PinnedMemory.Author.PERSON if by_person else PinnedMemory.Author.DEVELOPER
    yield from store.pins.filter(author=author, id__in=ids)


def _dates_of(target: Target) -> tuple[date | None, date | None] | None:
    return (target.starts_on, target.ends_on) if isinstance(target, TimelineEvent) else None


def _digest(corrected: Item, target: Target) -> str:
    state = [(each.text, _dates_of(each), getattr(each, "in_history", None)) for each in (corrected, target)]
    return corrected.store.account.keyed_hash(f"correction {target.id}", repr(state))
