"""Where a reading or an attempt is repeated, as by a PAL that had it in its context.

A series' name comes up in talk that has nothing to do with one of its points, so only a sentence that gives
the point's own value, outcome or aid counts. What another point says too is left.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from memory.forgetting.contents import Cuts, StoreContents
from memory.forgetting.term_signatures import Signature
from memory.language.amounts import figure
from memory.language.clauses import sentences
from memory.language.quantities import find_quantities, unit_named
from memory.language.terms import content_terms, terms
from memory.models import TimelineEvent
from memory.over_time.attempt_text import OUTCOME_WORDS
from memory.over_time.catalogue import measure_like
from memory.screening.dialogue import USER

Kind = TimelineEvent.Kind
Echo = tuple[set[str], Callable[[str], bool]]
"""Terms of which an echo has at least one, and whether a sentence is one."""

# With its unit, a figure of so many digits does not come up by chance.
_TELLING_DIGITS = 3


def with_its_value(signature: Signature, event: TimelineEvent, quotes: Sequence[str]) -> Signature:
    """For a reading, a mention needs its number too: "my tinnitus keeps me awake" is not "tinnitus: 6"."""
    if event.given_value is None:
        return signature
    said = [each.span.of(quote) for quote in quotes for each in find_quantities(quote)]
    ways = {frozenset(content_terms(words)) for words in (figure(event.given_value), *said)}
    return replace(signature, sets=frozenset(needed | way for needed in signature.sets for way in ways))


def find_point_echoes(contents: StoreContents, event: TimelineEvent) -> Cuts:
    """In the PAL's later turns."""
    others = event.store.events.served(event.kind).filter(name=event.name).exclude(id=event.id)
    if event.kind == Kind.READING:
        echoes = [] if others.filter(value=event.value).exists() else [_of_reading(event)]
    else:
        wordings = []
        if not others.filter(outcome=event.outcome).exists():
            wordings.append(f"{event.name} {OUTCOME_WORDS[event.outcome].split()[-1]}")
        if content_terms(event.helped_by) and not others.filter(helped_by__iexact=event.helped_by).exists():
            wordings.append(f"{event.helped_by} helped")
        echoes = list(map(_having_all_of, wordings))
    cuts: Cuts = {}
    for wanted, is_echo in echoes:
        for turn in contents.load_turns(contents.turn_words.with_any(wanted)):
            if turn.role != USER and turn.said_at >= event.said_at:
                found = [span for span in sentences(turn.text) if is_echo(span.of(turn.text))]
                cuts[turn.id] = [*cuts.get(turn.id, ()), *found]
    return {turn_id: found for turn_id, found in cuts.items() if found}


def _having_all_of(wording: str) -> Echo:
    needed = content_terms(wording)
    return set(needed[:1]), lambda sentence: set(needed).issubset(terms(sentence))


def _of_reading(reading: TimelineEvent) -> Echo:
    known = measure_like(reading.name)
    named = set(content_terms(f"{reading.name} {reading.given_name}"))
    both = ((reading.value, reading.unit), (reading.given_value, reading.given_unit))
    amounts = {(round(value or 0, 2), unit_named(unit)) for value, unit in both}

    def speaks_for_itself(value: float, unit: str) -> bool:
        digits = f"{abs(value):.2f}".replace(".", "").strip("0")
        return len(digits) >= _TELLING_DIGITS or bool(known and unit in known.implied)

    def is_echo(sentence: str) -> bool:
        is_named = not named.isdisjoint(terms(sentence))
        return any(
            math.isclose(said, value, abs_tol=0.006)
            and (is_named or (said_unit == unit and speaks_for_itself(value, unit)))
            for quantity in find_quantities(sentence)
            for said, said_unit in quantity.ways()
            for value, unit in amounts
        )

    written = " ".join(f"{int(value)} {int(value):,} {unit}" for value, unit in amounts)
    return named.union(terms(written)), is_echo
