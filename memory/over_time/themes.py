"""What follows from a theme's sources: its count, its dates and the right to its name.

Workers find themes (`consolidation/themes/`). This keeps one true in the transaction that takes words away.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.language.matters import Matter
from memory.language.note_words import GENERIC_FROM
from memory.language.quotations import unframed
from memory.language.terms import content_terms, stem
from memory.language.vocabulary import commonness
from memory.models import Origin, Source, Store, TimelineEvent, Turn
from memory.over_time.theme_labels import is_backed_label
from memory.screening.topics import match_texts
from memory.text import markers

THEME = TimelineEvent.Kind.THEME
LEAST_CONVERSATIONS = 3

_MOST_READ_FOR_A_NAME = 30
_SETTLED = (
    *("text", "name", "given_name", "value", "said_at", "confirmed_at", "happened_at"),
    *("starts_on", "ends_on", "received_at", "version"),
)


class NotToRaise:
    """What the person has said Don't ask of."""

    def __init__(self, store: Store) -> None:
        events = store.events.filter(ask=False, superseded=False)
        self.texts = list(events.order_by("-confirmed_at", "id").values_list("text", flat=True))
        self._turns = set(Source.objects.filter(event__in=events).values_list("turn", flat=True))
        self._terms = {term for text in self.texts for term in content_terms(unframed(text))}

    def covers(self, name: str, turn_ids: Collection[int]) -> bool:
        named = (term for term in content_terms(name) if commonness(term) < GENERIC_FROM)
        return not (self._turns.isdisjoint(turn_ids) and self._terms.isdisjoint(named))


def themes_of(store: Store) -> QuerySet[TimelineEvent]:
    """The latest to have come up first. A theme's `value` is the number of its conversations."""
    return store.events.served(THEME).order_by("-happened_at", "name", "id")


def as_name(phrase: str) -> str:
    first, *_ = phrase.split()
    return phrase[0].upper() + phrase[1:] if first.islower() else phrase


def is_whole(turn: Turn) -> bool:
    """What is left of a turn that has lost words is probably about what they were about."""
    return not (turn.held or turn.struck or markers.find_markers(turn.text))


def disputed_turns(store: Store) -> set[int]:
    """Those that gave something which the person has marked as wrong."""
    wrong = Q(fact__marked_wrong=True) | Q(event__marked_wrong=True)
    return set(store.sources.without_themes().filter(wrong).values_list("turn", flat=True))


def settle_themes(store: Store, *, losing: Q | None = None, gone: Sequence[str] = ()) -> None:
    """`losing` chooses sources that go, and `gone` has the wordings of what is being forgotten."""
    if not (themes := list(store.events.filter(kind=THEME))):
        return
    cited = Source.objects.filter(event__in=themes)
    lost = set(cited.filter(losing).values_list("id", flat=True)) if losing else set()
    disputed, not_to_raise = disputed_turns(store), NotToRaise(store)
    sources: dict[UUID | None, list[Source]] = defaultdict(list)
    shrunk = set()
    for source in cited.select_related("turn").order_by("turn__said_at", "turn__order", "start"):
        if source.id in lost or source.turn_id in disputed or not is_whole(source.turn):
            lost.add(source.id)
            shrunk.add(source.event_id)
        else:
            sources[source.event_id].append(source)
    Source.objects.filter(id__in=lost).delete()
    for theme in themes:
        own = sources[theme.id]
        name = _name(theme, own, shrunk=theme.id in shrunk, gone=gone)
        too_few = len({source.turn.conversation_id for source in own}) < LEAST_CONVERSATIONS
        if too_few or not name or not_to_raise.covers(name, [source.turn_id for source in own]):
            theme.delete()
        else:
            _update(theme, name, [source.turn for source in own], store)


def _update(theme: TimelineEvent, name: str, turns: Sequence[Turn], store: Store) -> None:
    before = [getattr(theme, field) for field in _SETTLED]
    theme.version += theme.text != name
    theme.text = theme.name = theme.given_name = name
    theme.value = len({turn.conversation_id for turn in turns})
    theme.said_at = turns[0].said_at
    theme.happened_at = theme.confirmed_at = turns[-1].said_at
    theme.starts_on, theme.ends_on = (turns[at].said_at.astimezone(store.zone).date() for at in (0, -1))
    # So that retention comes to it when its oldest words are due.
    theme.received_at = min(turn.received_at for turn in turns)
    if before != [getattr(theme, field) for field in _SETTLED]:
        theme.save(update_fields=_SETTLED)


def _name(theme: TimelineEvent, sources: Sequence[Source], *, shrunk: bool, gone: Sequence[str]) -> str:
    """Its name, if it may keep that. Otherwise a word of the sources, until a worker chooses a better."""
    quotes = [quote for source in sources if (quote := source.quote)]
    unsaid = set(content_terms(theme.text)).difference(*map(content_terms, quotes))
    if not unsaid:
        return theme.text
    # It is a label, or someone wrote it, or it comes from a transcript that has expired since.
    is_old = len(quotes) < len(sources) and not shrunk
    if theme.origin == Origin.CORRECTED or is_old or is_backed_label(theme.text, quotes):
        forgotten = any(not unsaid.isdisjoint(content_terms(unframed(text))) for text in gone)
        if not forgotten and not (gone and match_texts(gone[:1], [theme.text])[0]):
            return theme.text
    things = [word for quote in quotes[-_MOST_READ_FOR_A_NAME:] for word in Matter(quote).things]
    uses = Counter(map(stem, things))
    best = max(things, key=lambda word: (uses[stem(word)], -commonness(word)), default="")
    return best and as_name(best[:40])
