"""Plain headings for themes, and the words that a person must have said to be given one."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from memory.language.terms import content_terms, words

SOMEONE = "{}"


class Label(NamedTuple):
    text: str
    """It may have a place for someone."""
    needs: list[frozenset[str]]
    related: list[str]

    def is_backed_by(self, said: set[str]) -> bool:
        return not any(group.isdisjoint(said) for group in self.needs)


@cache
def labels() -> list[Label]:
    tables = tomllib.loads((files(__package__) / "theme_labels.toml").read_text(encoding="utf-8"))
    found = []
    for text, line in (tables["about_someone"] | tables["subjects"]).items():
        needs, _, related = line.partition("|")
        found.append(Label(text, [frozenset(group.split()) for group in needs.split("+")], related.split()))
    return found


def wordings(texts: Iterable[str]) -> set[str]:
    """Each run of up to three words, as the labels' needs are written."""
    found: set[str] = set()
    for text in texts:
        said = words(text)
        pairs = ["_".join(pair) for pair in pairwise(said)]
        found.update(said, pairs, map("_".join, zip(pairs, said[2:], strict=False)))
    return found | {each.removesuffix("s") for each in found}


def is_backed_label(name: str, quotes: list[str]) -> bool:
    """Whether the name is a label that these words allow, and they name whoever is in it."""
    said, terms = wordings(quotes), {term for quote in quotes for term in content_terms(quote)}
    for label in labels():
        before, slot, after = label.text.partition(SOMEONE)
        if name.startswith(before) and name.endswith(after) and label.is_backed_by(said):
            who = name.removeprefix(before).removesuffix(after)
            if bool(who) == bool(slot) and terms.issuperset(content_terms(who)):
                return True
    return False
