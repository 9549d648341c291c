"""From a person's sentences to named themes, by the fitted weights. It touches no database."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from consolidation.themes.grouping import Group, Links, find_groups, link
from consolidation.themes.naming import Embed, name_of
from consolidation.themes.network import Network
from consolidation.themes.sentences import Sentence
from consolidation.themes.space import Space
from consolidation.themes.stretches import stretches_of
from memory.language.terms import content_terms

WEIGHTS = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class ThemeFinder:
    space: Space
    pairs: Network
    groups: Network
    names: Network

    def links(self, sentences: Sequence[Sentence]) -> Links:
        return link(stretches_of(sentences, self.space), self.space, self.pairs)

    def themes(
        self, links: Links, embed: Embed, is_barred: Callable[[str], bool] = lambda _: False
    ) -> dict[str, Group]:
        """By name. Groups whose names have the same words are one theme."""
        names: dict[frozenset[str], str] = {}
        found: dict[str, Group] = {}
        for group in find_groups(links, self.space, self.groups):
            if name := name_of(group, self.space, self.names, embed, is_barred):
                name = names.setdefault(frozenset(content_terms(name)), name)
                joined = {*group.stretches, *found.get(name, group).stretches}
                found[name] = Group([each for each in links.stretches if each in joined])
        return found


@cache
def shipped() -> ThemeFinder:
    arrays = {
        part: {
            name: np.array([row.split() for row in each["rows"]], np.float32) * np.float32(each["unit"])
            for name, each in stored.items()
        }
        for part, stored in json.loads(WEIGHTS.read_text(encoding="utf-8")).items()
    }
    return ThemeFinder(Space(**arrays.pop("space")), **{part: Network(**arrays[part]) for part in arrays})
