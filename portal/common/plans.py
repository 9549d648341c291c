"""A plan of forgetting in words: the preview before it is carried out, and the line afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory.forgetting.contents import Item
from memory.forgetting.plan import Plan
from memory.forgetting.side_effects import Totals, expected_totals, left_in_history, totals_of
from memory.models import PinnedMemory, ProfileFact, Store, Turn


@dataclass(frozen=True)
class PlanPreview:
    """What components/plan.html shows."""

    memories: Sequence[Item]
    sentences: Sequence[str]
    passages: Sequence[tuple[Turn, str]]
    pins: Sequence[PinnedMemory]
    has_hidden_pins: bool
    pal_name: str
    for_person: bool
    withholds_name: bool
    staying_history: Sequence[Item]
    totals: Totals
    through_group: bool

    @property
    def in_all(self) -> str:
        """All that goes, in the words of the line afterwards. Empty if the lists have it all."""
        listed = Totals(len(self.memories), len(self.sentences), len(self.passages))
        return "" if listed == self.totals else _in_words(self.totals)

    @property
    def for_safety(self) -> list[Item]:
        return list(filter(_is_for_safety, self.memories))

    @property
    def is_empty(self) -> bool:
        return not (self.memories or self.sentences or self.passages)


def preview_of(plan: Plan, store: Store, *, for_person: bool = False) -> PlanPreview:
    """`store` is the one being looked at. Through a group, what is in a member's store is only counted."""
    own = plan.store.id == store.id
    pins = plan.staying_pins if own else []
    shown_pins = [pin for pin in pins if not (for_person and pin.hidden)]
    memories = [item for item in plan.items.values() if own or item.store_id == store.id]
    return PlanPreview(
        memories=sorted(memories, key=_is_for_safety, reverse=True),
        sentences=[sentence.text for sentence in plan.summary_sentences if own],
        passages=[(turn, words) for turn, words in plan.passages if own and (for_person or not turn.held)],
        pins=shown_pins,
        # Whatever they say: counting those on the subject would let the person guess their words.
        has_hidden_pins=for_person and store.pins.filter(hidden=True).exists(),
        pal_name=store.pal.name,
        for_person=for_person,
        withholds_name=own and plan.withholds_name,
        staying_history=left_in_history(plan, store),
        totals=expected_totals(plan),
        through_group=store.is_group,
    )


def _is_for_safety(item: Item) -> bool:
    return isinstance(item, ProfileFact) and item.is_for_safety


def say_what_went(request: HttpRequest, message: str, search_url: str) -> None:
    """Matching can miss, so components/toasts.html offers a search of what is left."""
    messages.success(request, message, extra_tags=search_url)


def forgotten_in_words(*plans: Plan | None, conversations: int = 0) -> str:
    """Counts only, so that the line may travel in a cookie."""
    went = _in_words(totals_of(*filter(None, plans)), conversations)
    return _("Forgotten: %s.") % went if went else _("There was nothing to forget.")


def _in_words(totals: Totals, conversations: int = 0) -> str:
    memories, sentences, passages = totals.memories, totals.sentences, totals.passages
    phrases = [
        (conversations, ngettext("%d conversation", "%d conversations", conversations)),
        (memories, ngettext("%d memory", "%d memories", memories)),
        (sentences, ngettext("%d line of a summary", "%d lines of summaries", sentences)),
        (passages, ngettext("%d passage of a conversation", "%d passages of conversations", passages)),
    ]
    return str(get_text_list([phrase % count for count, phrase in phrases if count], _("and")))
