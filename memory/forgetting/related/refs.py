"""Naming what is related, so that it can be chosen later, and adding what was chosen to a plan.

An item's ref is its id, and a summary sentence's is "s" and its id. Words are named by their turn, their
length and a keyed hash, since their offsets move whenever something before them is forgotten.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from uuid import UUID

from memory.forgetting.contents import Item, StoreContents
from memory.forgetting.plan import Plan, Related
from memory.forgetting.term_signatures import signature_of
from memory.models import Sentence, Store, Turn
from memory.screening.dialogue import USER
from memory.text.spans import Span

_WORDS = re.compile(r"t(\d{1,18})\.(\d{1,6})\.(\w+)")
_SENTENCE = re.compile(r"s(\d{1,18})")


def related_item(item: Item) -> Related:
    return Related(str(item.id), item.text, item)


def related_sentence(sentence: Sentence) -> Related:
    return Related(f"s{sentence.id}", sentence.text, sentence)


def related_words(store: Store, turn: Turn, span: Span) -> Related:
    words = span.of(turn.text)
    return Related(f"t{turn.id}.{len(words)}.{_digest(store, words)}", words, turn, span)


def resolve(contents: StoreContents, refs: Iterable[str]) -> list[Related]:
    """Those that are still there."""
    return [entry for ref in dict.fromkeys(refs) for entry in _resolved(contents, ref)]


def take_related(plan: Plan, entries: Sequence[Related]) -> Plan:
    """Add the entries, with their sources and the PAL's echoes. No item goes that is not among them."""
    if not entries:
        return plan
    contents, going = plan.contents, {*plan.items, *(entry.owner.id for entry in entries)}
    signatures = []
    for entry in entries:
        if isinstance(entry.owner, Sentence):
            plan.take_sentences([entry.owner])
        elif isinstance(entry.owner, Turn):
            plan.cuts[entry.owner.id] += filter(None, [entry.span])
            signatures.append(signature_of(entry.text))
        else:
            versions = [entry.owner, *contents.versions_before(entry.owner)]
            going.update(version.id for version in versions)
            plan.take_all(versions)
            signatures += map(plan.signature, versions)
    chosen = {turn_id: list(cut) for turn_id, cut in plan.cuts.items()}
    plan.cut_mentions(signatures, lambda turn: turn.role != USER)
    plan.take_sentences(plan.mentioning_sentences(signatures))
    plan.guards += signatures
    unlisted = [item for item in plan.complete().items.values() if item.id not in going]
    plan.keep([*plan.kept.values(), *unlisted])
    for turn_id, cut in chosen.items():
        plan.cuts[turn_id] += cut
    return plan.complete()


def _resolved(contents: StoreContents, ref: str) -> Iterator[Related]:
    if words := _WORDS.fullmatch(ref):
        length = int(words[2])
        for turn in contents.load_turns([int(words[1])]):
            for start in range(len(turn.text) - length + 1):
                if _digest(contents.store, turn.text[start : start + length]) == words[3]:
                    yield related_words(contents.store, turn, Span(start, start + length))
    elif sentence := _SENTENCE.fullmatch(ref):
        yield from map(related_sentence, contents.load_sentences([int(sentence[1])]))
    else:
        with suppress(ValueError):
            yield from map(related_item, contents.load_items([UUID(ref)]))


def _digest(store: Store, words: str) -> str:
    return store.account.keyed_hash(f"related {store.id}", words)[:12]
