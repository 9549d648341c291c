"""What shares a word with something forgotten, and is plainly another matter. It is offered, and not taken.

A son's allergy is not his mother's, and living in Leeds is no part of what once happened there.
"""

from collections.abc import Iterable, Sequence

from memory.forgetting.contents import Item
from memory.forgetting.key_words import is_private_word, whose_is
from memory.forgetting.mentions import mentions
from memory.forgetting.plan import Plan
from memory.language.note_words import NotePart, NoteUnit, in_word_list, read_note
from memory.language.quotations import is_quotation, own_words
from memory.language.terms import stem, terms, words
from memory.language.vocabulary import forms
from memory.language.wordlists import ENGLISH
from memory.models import ProfileFact


def incidental_names(plan: Plan, item: Item) -> str:
    """The names that say only where or with whom, and of which the profile has something else to tell."""
    text, contents = own_words(item.text), plan.contents
    said, objects = words(text), _objects(text)
    names = [
        unit.words
        for unit in objects
        if unit.name
        and len(objects) > 1
        and unit.words[0] in said[1:]
        and said[said.index(unit.words[0], 1) - 1] in ENGLISH.words["prepositions"]
    ]
    if not names:
        return ""
    restating = [plan.signature(item, " ".join(word for name in names for word in name))]

    def stands_apart(name: Sequence[str]) -> bool:
        wanted = set(map(stem, name))
        return any(
            isinstance(other, ProfileFact)
            and wanted.issubset(terms(other.text))
            and not mentions(restating, other.text)
            and not _share_words(plan, other, [item])
            for other in contents.load_items(contents.item_words.with_any([stem(name[-1])]))
        )

    return " ".join(word for name in filter(stands_apart, names) for word in name)


def leave_lookalikes(plan: Plan, statement: str, *, is_note: bool, meant: Sequence[Item] = ()) -> None:
    """Take the items that say it of someone else out of the plan again. `meant` go whatever they say."""
    objects = [unit for unit in _objects(statement) if unit.distinctive or is_private_word(unit.words[0])]
    names = {stem(word) for unit in read_note(statement) if unit.name for word in unit.words}
    wanted = {stem(unit.words[0]) for unit in objects if not unit.name}
    owner = whose_is(wanted, statement, is_note=is_note)

    def is_lookalike(item: Item) -> bool:
        text = own_words(item.text)
        if owner is None or not names.isdisjoint(terms(item.text)):
            return False
        return _are_two(owner, whose_is(wanted, text, is_note=not is_quotation(item.text)))

    found = [item for item in plan.items.values() if item not in meant and is_lookalike(item)]
    plan.leave([item for item in found if not _share_words(plan, item, meant)])


def _objects(text: str) -> list[NoteUnit]:
    return [unit for unit in read_note(text) if unit.part is NotePart.OBJECT]


def _are_two(one: str, other: str | None) -> bool:
    """The person is the empty text. A name and a relation may be one person."""
    if other is None or one == other:
        return False
    if not one or not other:
        return True
    return in_word_list(one, "relations") == in_word_list(other, "relations") and other not in forms(one)


def _share_words(plan: Plan, item: Item, others: Iterable[Item]) -> bool:
    sources_of = plan.contents.sources_of
    return any(
        own.turn_id == source.turn_id and own.span.overlaps(source.span)
        for other in others
        for source in sources_of(other)
        for own in sources_of(item)
    )
