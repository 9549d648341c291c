"""What a group's store may learn. When in doubt it learns nothing, since every member will be told."""

import re
from collections.abc import Iterator, Sequence

from consolidation.learners.builtin import notes
from consolidation.learners.builtin.classifier import VectorCache, classify
from consolidation.learners.builtin.english import WORDS, is_past
from consolidation.learners.builtin.findings import Finding
from consolidation.learners.builtin.units import Unit
from memory.language.dates import find_dates, without_dates

_SURE = 0.7
_HOUSEHOLD = WORDS["people"] - {"teacher", "tutor", "professor", "coach", "trainer", "client", "manager"}


def shared_findings(units: Sequence[Unit], vectors: VectorCache) -> Iterator[Finding]:
    household_turn = None
    for unit in units:
        # After "my parents…", "we" may be the family.
        household_turn = household_turn if _HOUSEHOLD.isdisjoint(unit.words) else unit.citation.position
        personal = unit.citation.position == household_turn or {"i", "my", "me"} & set(unit.words)
        if personal or unit.asks or unit.score("fiction", "exercise", "health") > 0.5:
            continue
        if (finding := _as_note(unit)) and classify("group", unit.bare, vectors)["shared"] >= _SURE:
            yield finding


def _as_note(unit: Unit) -> Finding | None:
    past = any(map(is_past, unit.words[:3]))
    days = unit.days(past=past)
    said = without_dates(unit.bare, find_dates(unit.bare), unit.said_at.date()) if days else unit.bare
    said = re.sub(r"(?i)^the ", "our ", re.sub(r"(?i)^(?:our|the) \w+ ha(?:s|ve) ", "we have ", said))
    if not (text := notes.plain_note(said, speaker="we")):
        return None
    kind = "event" if past else "plan" if days else "circumstance"
    return Finding(
        kind, notes.occasion_note(text) if kind == "plan" else text, [unit], unit, unit.bare, days=days
    )
