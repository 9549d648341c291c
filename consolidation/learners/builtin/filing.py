"""What a role wants of the findings, and under which of its sections each fact goes."""

from collections.abc import Sequence

from consolidation.learners.builtin.classifier import VectorCache, fixed_vector
from consolidation.learners.builtin.english import topic_terms
from consolidation.learners.builtin.findings import Finding
from memory.roles import PRESET_NAMES, Role, preset

_KINDS_UNDER = {
    "identity": ("name", "identity"),
    "people": ("people",),
    "preferences": ("preference",),
    "goals": ("goal",),
    "constraints": ("health", "limit"),
    "shared": ("ritual",),
    "approach": ("rule", "ritual"),
    "practice": ("struggle",),
    "issues": ("reference",),
    "setup": ("possession",),
    "company": ("possession", "circumstance"),
    "experience": ("experience",),
}
"""A fact goes under the first of these sections that takes its kind and that the role has."""
_ALWAYS_KEPT = ("name", "health", "rule", "ritual", "reference")
_OF_ANY_ROLE = (*_ALWAYS_KEPT, "identity", "people", "preference", "limit", "ending", "passing")
_FITS = 0.25
"""The likeness from which words are about what a section or a line of `keep` describes."""
_ELSEWHERE = 0.12
"""By how much more words must fit another preset's work, for a role with work of its own to leave them."""


class Filing:
    def __init__(self, role: Role, vectors: VectorCache) -> None:
        self._role, self._vectors = role, vectors
        special = [
            section for section in role.sections if section.key not in (*preset("general").keys, "shared")
        ]
        self._described = {section.key: f"{section.title}. {section.description}" for section in special}
        self._work = [*role.keep, *self._described.values()]

    def wants(self, finding: Finding) -> bool:
        return self.is_its_business(finding) and (finding.is_event or self.section(finding) is not None)

    def is_its_business(self, finding: Finding) -> bool:
        """Of the same chat, a tutor leaves the marathon to a coach, and the coach leaves it the algebra."""
        from_the_pal = finding.by == "assistant" or finding.basis != "said"
        if finding.kind in _OF_ANY_ROLE or from_the_pal or not preset(self._role.name).keep:
            return True
        if finding.kind == "struggle":
            return self.is_its_work(finding)
        others = [line for name in PRESET_NAMES for line in preset(name).keep if line not in self._work]
        elsewhere, here = self._fit(finding, others), self._fit(finding, self._work)
        return here >= _FITS - 0.03 or elsewhere < max(_FITS, here + _ELSEWHERE)

    def is_its_work(self, finding: Finding) -> bool:
        """Whether the role names this among the things that it keeps above all."""
        has_a_section = any(finding.kind in _KINDS_UNDER.get(key, ()) for key in self._described)
        return has_a_section or self._fit(finding, self._work) >= _FITS

    def section(self, finding: Finding) -> str | None:
        made_for_it = [key for key, kinds in _KINDS_UNDER.items() if finding.kind in kinds]
        usual = next((key for key in (*made_for_it, "background") if key in self._role.keys), None)
        if usual and (finding.kind in _ALWAYS_KEPT or usual in self._described):
            return usual
        fits = {key: self._fit(finding, [described]) for key, described in self._described.items()}
        best = max(fits, key=fits.__getitem__, default=None)
        # A section that is only somewhat like the words does not take them from one made for their kind.
        if best and fits[best] >= _FITS + (0.2 if usual in made_for_it else 0 if usual else -0.1):
            return best
        wanted = finding.kind in _OF_ANY_ROLE or self.is_its_work(finding)
        return usual or ((best or "background") if wanted else None)

    def _fit(self, finding: Finding, descriptions: Sequence[str]) -> float:
        vector = self._vectors.vector(finding.gist) if descriptions else None
        if vector is None:
            return float(any(topic_terms(finding.gist) & topic_terms(line) for line in descriptions))
        return max(float(vector @ fixed_vector(line)) for line in descriptions)
