"""What the role keeps, in which section, and how much it matters."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from consolidation.learners.builtin.lexicon import CUES, LISTS, WORDS, says, topic_terms
from consolidation.learners.builtin.notes import KINDS, Clause, Note
from consolidation.learners.builtin.similarity import Similarity
from consolidation.learners.interface import Citation
from memory.language.terms import words
from memory.roles import Role, Section, preset

# Cosines of MiniLM between a note and a short phrase.
_ON_TOPIC = 0.42
_IN_DOMAIN = 0.3
_UNLIKE = 0.1
_IN_SECTION = 0.33
_BOOST = 0.15
_MOST_PHRASES = 60
_OPEN_ROLES = ("general", "companion")
_KIND_SECTIONS = {key for kind in KINDS.values() for key in kind.sections}
_ROLE_TALK = topic_terms(" ".join(WORDS["role_talk"]))


@dataclass(frozen=True)
class _Domain:
    name: str
    about: str
    names: frozenset[str]
    terms: frozenset[str]
    everyday: bool


_DOMAINS = [
    _Domain(
        name,
        parts["about"],
        frozenset(parts["names"].split()),
        frozenset(topic_terms(parts["words"])),
        parts.get("everyday", False),
    )
    for name, parts in LISTS.data["domains"].items()
]


class _Interest:
    """A set of topics, as a role or one of its sections states them."""

    def __init__(self, lines: list[str]) -> None:
        pieces = (piece.strip() for line in lines for piece in re.split(r"[,;:.]| and | such as ", line))
        self.phrases = list(dict.fromkeys(piece for piece in pieces if topic_terms(piece)))[:_MOST_PHRASES]
        self.terms = topic_terms(" ".join(lines)) - _ROLE_TALK
        said = set(words(" ".join(lines)))
        self.domains = {domain.name for domain in _DOMAINS if domain.names & said}


class Relevance:
    def __init__(self, role: Role, similarity: Similarity) -> None:
        self._role, self._similarity = role, similarity
        common = {section.key for section in preset("general").sections}
        own = [section for section in role.sections if section.key not in common]
        self._own = [(section, _Interest([section.title, section.description])) for section in own]
        has_purpose = role.objective not in {preset(name).objective for name in _OPEN_ROLES}
        self.selective = has_purpose or not any(section.key in common for section in role.sections)
        stated = [*role.keep, *(f"{section.title}. {section.description}" for section in own)]
        self._interest = _Interest([*stated, role.objective] if has_purpose else stated)

    def chosen(self, notes: Sequence[Note], *, anyway: Container[Clause]) -> list[Note]:
        """The notes that the role keeps, each with its section and salience."""
        kept: list[Note] = []
        cited: set[Citation] = set()
        for note in notes:
            # Whatever gets in the way of a goal that is kept is kept with it.
            hinders = note.kind == "thread" and note.citations[0] in cited
            if self._place(note, anyway=hinders or note.clause in anyway):
                kept.append(note)
                cited.update(note.citations)
        return kept

    def _place(self, note: Note, *, anyway: bool) -> bool:
        kind = KINDS[note.kind]
        fit = 0 if kind.always else self.fit(note.text)
        if fit < 0 and not anyway and not self._kept_anyway(note):
            return False
        note.salience = min(1.0, note.salience + _BOOST * fit)
        statement = note.clause.statement
        is_experience = (
            note.kind == "moment"
            and note.days is None
            and statement is not None
            and statement.who == "self"
            and statement.tense == "past"
        )
        if note.is_fact or is_experience:
            own = self._own_section(note)
            if own and is_experience:
                note.kind = "life"
            has = [key for key in kind.sections if any(section.key == key for section in self._role.sections)]
            note.section = own.key if own else next(iter(has or kind.sections[-1:]), "")
        return True

    def fit(self, text: str) -> int:
        """1 for what the role asks for, -1 for what clearly lies elsewhere, and 0 when that is not clear."""
        interest = self._interest
        if not interest.phrases:
            return 0
        named = _named_domains(text)
        if {domain.name for domain in named} & interest.domains:
            return 1
        if named and self._is_misnamed(text, named):
            return 0
        if named:
            # One shared word proves little: "training" for a race is not "training" for an exam.
            return (
                1
                if len(topic_terms(text) & interest.terms) > 1
                or self._likeness(text, interest) >= _ON_TOPIC + 0.1
                else -self.selective
            )
        if topic_terms(text) & interest.terms or self._likeness(text, interest) >= _ON_TOPIC:
            return 1
        nearest = self._nearest_domain(text) if self.selective else None
        return 0 if nearest is None else 1 if nearest.name in interest.domains else -1

    def _is_misnamed(self, text: str, named: list[_Domain]) -> bool:
        """Whether the text as a whole is nothing like the area of its word, as with "a lift home"."""
        likeness = max(self._similarity.to_phrases(text, [domain.about for domain in named]))
        return 0 != likeness < _UNLIKE

    def _kept_anyway(self, note: Note) -> bool:
        if note.clause.speaker == "assistant" or (
            note.kind in ("thread", "struggle") and not _named_domains(note.text)
        ):
            return True
        if note.kind == "thread":
            # Who will drive them home, or feed the cat meanwhile, is open whatever area its words are from.
            return says("unarranged", note.clause.text) or says("counting_on", note.clause.text)
        if note.kind == "plan":
            return note.days is not None and any(domain.everyday for domain in _named_domains(note.text))
        keys = {section.key for section in self._role.sections}
        return (
            note.kind in ("limit", "liking", "state")
            and not note.subject
            and bool(keys & set(KINDS[note.kind].sections))
        )

    def _own_section(self, note: Note) -> Section | None:
        """The role's own section that the note belongs in, if one suits it better than a common one."""
        kind = KINDS[note.kind]
        has_usual = any(section.key in kind.sections for section in self._role.sections)
        terms, named = topic_terms(note.text), {domain.name for domain in _named_domains(note.text)}
        best, best_score = None, _IN_SECTION if has_usual or kind.always else 0.15
        for section, interest in self._own:
            if section.key in _KIND_SECTIONS or (
                has_usual and note.kind in ("name", "identity", "rule", "person", "goal", "struggle")
            ):
                continue
            score = (
                self._likeness(note.text, interest)
                + 0.2 * bool(terms & interest.terms)
                + 0.2 * bool(named & interest.domains)
            )
            score -= 0.25 * (has_usual and note.kind in ("safety", "limit"))
            if score > best_score:
                best, best_score = section, score
        return best

    def _likeness(self, text: str, interest: _Interest) -> float:
        return max(self._similarity.to_phrases(text, interest.phrases), default=0.0)

    def _nearest_domain(self, text: str) -> _Domain | None:
        scores = self._similarity.to_phrases(text, [domain.about for domain in _DOMAINS])
        return _DOMAINS[scores.index(max(scores))] if max(scores) >= _IN_DOMAIN else None


def _named_domains(text: str) -> list[_Domain]:
    terms = topic_terms(CUES["figure_of_speech"].sub("", text))
    return [domain for domain in _DOMAINS if domain.terms & terms]
