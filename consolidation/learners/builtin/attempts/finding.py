"""Following a lesson from sentence to sentence, and keeping what is plainly said of each skill."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from consolidation.learners.builtin.attempts.statements import Statement, kind_of_name, read_statement
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import WORDS, says
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Basis, NewAttempt, Outcome, Snapshot
from memory.language.negation import is_negated
from memory.language.skill_names import skill_key
from memory.language.terms import content_terms
from memory.screening.topics import match_texts
from memory.screening.topics.lexicon import CATEGORIES

_SURE = 0.6
_SURE_WITHOUT_A_NAME = 0.75
_LEAST_SKILL = 0.15
_MOST_OTHER = 0.4
_LONGEST_STATEMENT = 30
# For so many turns after a skill last came up, "it" may stand for it.
_TURNS_IN_PLAY = 16
_AROUND_A_NAME = re.compile(
    r"(?i)^(?:(?:with|by|on|at|about|all|the|my|your|these|those|this|that|some) )+"
    r"|(?<!word) (?:problems|questions|exercises|homework|worksheet)$"
)
_PRONOUN = re.compile(r"(?i)(?<= )them$")


@dataclass
class _InPlay:
    name: str
    named_in: Unit
    position: int


def find_attempts(
    snapshot: Snapshot, own: Sequence[Unit], pal: Sequence[Unit], vectors: VectorCache
) -> list[NewAttempt]:
    if not snapshot.keeps_attempts:
        return []
    lesson = _Lesson(snapshot.skills, vectors)
    for unit in sorted([*own, *pal], key=lambda unit: unit.place):
        working = unit.score("exercise") > 0.5 and any(map(str.isdecimal, unit.bare))
        if unit.score("fiction") < 1 and not working and len(unit.words) <= _LONGEST_STATEMENT:
            lesson.hear(unit)
    # The tutor's word makes an observation, and there are subjects on which none is kept.
    return [
        a for a in lesson.attempts if a.basis != "observed" or not match_texts(list(CATEGORIES), [a.text])[0]
    ]


class _Lesson:
    def __init__(self, known: Sequence[str], vectors: VectorCache) -> None:
        self.attempts: list[NewAttempt] = []
        self._known = {skill_key(name): name for name in known}
        self._vectors = vectors
        self._in_play: _InPlay | None = None

    def hear(self, unit: Unit) -> None:
        position = unit.citation.position
        if self._in_play and position - self._in_play.position > _TURNS_IN_PLAY:
            self._in_play = None
        said = read_statement(unit.bare, self._vectors, by_pal=unit.by_pal)
        named = said.skill if content_terms(said.skill) else ""
        name = self._skill_called(named) if named and said.label != "other" else ""
        if in_play := name or self._known_skill_in(unit):
            self._in_play = _InPlay(in_play, unit, position)
        if said.label not in ("topic", "other") and not (
            unit.asks and (unit.by_pal or said.label != "struggled")
        ):
            self._take(said, name, [unit])
        elif unit.question and (answered := self._answer(unit.question, unit)):
            name = self._skill_called(answered.skill) if content_terms(answered.skill) else ""
            self._take(answered, name, [unit.question, unit])

    def _answer(self, question: Unit, reply: Unit) -> Statement | None:
        """What a bare yes or no says. A yes to "Do you understand?" comes too easily to count."""
        verb, _, rest = question.bare.rstrip("?").partition(" ")
        if reply.terms or len(reply.words) > 3 or verb.lower() not in WORDS["auxiliaries"]:
            return None
        subject, _, tail = rest.partition(" ")
        stated = f"you {verb.lower()} {tail}" if subject.lower() == "you" else rest
        said = read_statement(stated, self._vectors, by_pal=True)
        if is_negated(reply.text) or reply.words in (["no"], ["nope"]):
            return said._replace(label="struggled") if said.label in ("managed", "understood") else None
        return said if says("affirms", reply.text) and said.label in ("struggled", "helped") else None

    def _take(self, said: Statement, name: str, units: Sequence[Unit]) -> None:
        if name and said.chance >= _SURE:
            self._add(name, said, units)
        elif not content_terms(said.skill) and self._in_play and said.chance >= _SURE_WITHOUT_A_NAME:
            self._in_play.position = units[-1].citation.position
            self._add_unnamed(self._in_play, said, units)

    def _skill_called(self, words: str) -> str:
        """Empty for what is no skill, as in "I don't get my sister"."""
        if self._in_play:
            head = self._in_play.name.split()[-1].lower()
            words = _PRONOUN.sub(lambda _: head, words)
        name = _AROUND_A_NAME.sub("", words)
        if skill_key(name) not in self._known:
            kinds = kind_of_name(words, self._vectors)
            if kinds is None or kinds["skill"] < _LEAST_SKILL or kinds["other"] > _MOST_OTHER:
                return ""
        return name

    def _known_skill_in(self, unit: Unit) -> str:
        said = {term.split()[-1] for term in skill_key(unit.bare)} if self._known and unit.bare else set()
        found = [key for key in self._known if key <= said]
        return self._known[max(found, key=len)] if found else ""

    def _aid(self, said: Statement) -> str:
        if said.label != "helped" or not content_terms(said.aid):
            return ""
        kinds = kind_of_name(said.aid, self._vectors)
        return said.aid if kinds and kinds["other"] < 0.5 else ""

    def _latest(self, name: str) -> int | None:
        key = skill_key(name)
        return max(
            (at for at, each in enumerate(self.attempts) if skill_key(each.skill) == key), default=None
        )

    def _add(self, name: str, said: Statement, units: Sequence[Unit]) -> None:
        at, aid = self._latest(name), self._aid(said)
        outcome = cast(Outcome, "managed" if said.label == "understood" else said.label)
        if at is not None and self.attempts[at].outcome == outcome:
            self._revise(at, outcome, aid, units)
        else:
            self.attempts.append(NewAttempt(name, outcome, [u.citation for u in units], aid, _basis(units)))

    def _add_unnamed(self, in_play: _InPlay, said: Statement, units: Sequence[Unit]) -> None:
        """It tells how the attempt that is under way has gone on, and is not another."""
        at, aid = self._latest(in_play.name), self._aid(said)
        outcome = cast(Outcome, "helped" if said.label == "understood" else said.label)
        so_far = None if at is None else self.attempts[at].outcome
        # As in "I got them right, but I needed help".
        qualifies = in_play.named_in.citation.position == in_play.position and said.label == "helped"
        if (
            outcome == "helped"
            and not aid
            and (content_terms(said.aid) or not (qualifies or so_far == "struggled"))
        ):
            # "The nap helped" is not about the skill, and "that makes sense" may be only manners.
            return
        if at is None:
            citations = list(dict.fromkeys(unit.citation for unit in (in_play.named_in, *units)))
            self.attempts.append(NewAttempt(in_play.name, outcome, citations, aid, _basis(units)))
        elif outcome == "managed" and so_far != "managed":
            # They have just been taught it.
            self._revise(at, "helped", aid, units)
        else:
            self._revise(at, "managed" if aid and so_far == "managed" else outcome, aid, units)

    def _revise(self, at: int, outcome: Outcome, aid: str, units: Sequence[Unit]) -> None:
        old = self.attempts[at]
        adds = outcome != old.outcome or bool(aid)
        self.attempts[at] = replace(
            old,
            outcome=outcome,
            helped_by=aid or old.helped_by,
            citations=[*old.citations, *(unit.citation for unit in units)],
            basis="observed" if adds and units[-1].by_pal else old.basis,
        )


def _basis(units: Sequence[Unit]) -> Basis:
    return "observed" if units[-1].by_pal else "agreed" if units[0].by_pal else "said"
