"""Choosing the person's units that are worth keeping, each with the words that it needs to make sense."""

import re
from collections.abc import Sequence

import numpy as np

from consolidation.learners.builtin.classifier import VectorCache, classify
from consolidation.learners.builtin.english import points_back, says, topic_terms
from consolidation.learners.builtin.findings import Finding, noted, quoting
from consolidation.learners.builtin.labelling import AHEAD, CONSEQUENTIAL, STYLES, answers_at_length, kind_of
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Snapshot
from memory.language.numbers import numbers

_CONSIDERED_FROM = 0.2
_DOUBTFUL = 0.9
LOWEST_BAR = 0.5
_CONCRETE = ("identity", "people", "preference", "habit", "possession", "experience", "goal", "plan", "event")
_STYLE_NOTES = {
    "shorter": ("answer length", "Prefers shorter answers"),
    "longer": ("answer length", "Prefers longer, detailed answers"),
    "simpler": ("vocabulary", "Prefers simple words, without jargon"),
}


def least_merit(units: Sequence[Unit], snapshot: Snapshot) -> float:
    """A few words are mostly said to be remembered. In a long, idle chat, most of what is said is trivia.

    The more that is known already, the less a doubtful item of chat adds.
    Raising these gives fewer items, and a larger share of good ones.
    """
    told = len({unit.bare for unit in units if unit.worth > _CONSIDERED_FROM})
    known = 0 if answers_at_length(snapshot) else len(snapshot.facts)
    crowd = 2 + (told - 2) * (1 + min(known, 40) / 20)
    highest = 0.88 if snapshot.role.keep else 1.12
    return float(np.interp(crowd, [2, 7, 15, 24], [LOWEST_BAR, 0.66, 0.66, highest]))


def select(units: Sequence[Unit], vectors: VectorCache) -> list[Finding]:
    """What may be worth keeping, each with its merit."""
    found: list[Finding] = []
    for index, unit in enumerate(units):
        earlier = found[-1] if found else None
        if unit.worth < _CONSIDERED_FROM or (earlier and unit in earlier.units):
            continue
        finding = _finding(units, index, vectors)
        finding.merit = _merit(finding, vectors)
        if earlier and earlier.subject and earlier.form == "note" and earlier.head in finding.units:
            # "…and he is allergic to cats" need not repeat all that was noted of him.
            finding.say_what_about(earlier.subject, unit.bare)
        elif earlier and _belong_together(earlier, finding):
            leading = max(earlier, finding, key=lambda f: f.merit + 0.2 * (f.kind in (*AHEAD, "health")))
            cited = sorted({*earlier.units, *finding.units}, key=lambda unit: unit.place)
            if joined := quoting(leading.kind, cited, leading.head):
                joined.merit = max(_merit(joined, vectors), leading.merit)
            if joined and not {earlier.head, finding.head} <= set(joined.units):
                joined = None
            if joined or not set(earlier.units).isdisjoint(finding.units[finding.units[0].by_pal :]):
                found[-1] = joined or leading
                continue
        found.append(finding)
    return found


def _merit(finding: Finding, vectors: VectorCache) -> float:
    """The classifier's probability, with a little for each sign that the words will read well alone."""
    own, head = [unit for unit in finding.units if not unit.by_pal], finding.head
    if finding.kind in ("rule", "ritual"):
        return head.score("rule", "ritual", *STYLES) + 0.25
    if says("hopes_for_help", head.bare) or says("greets_with_name", head.text):
        return 1.0
    answers = own != finding.units
    to_the_pal = any(unit.has("second_person") for unit in own)
    signs = [
        finding.form == "note",
        finding.kind in CONSEQUENTIAL or head.score(*_CONCRETE, "problem") > 0.5,
        own[0].words[:1] in (["i"], ["i'm"], ["i've"], ["my"]),
        len(topic_terms(finding.gist)) > 3,
        bool(finding.days or numbers(finding.gist) or re.search(r" [A-Z][a-z]{2}", finding.gist)),
    ]
    faults = [
        not answers and not any(unit.has("first_person") for unit in own) and finding.kind != "problem",
        answers and not any(unit.terms for unit in own),
        *[to_the_pal and head.score("problem", "plan", "struggle") < 0.5] * 5,
        # A wrong guess at these misleads more than a dull fact does.
        *[finding.kind in ("problem", "cancelled", "outcome", "ending") and head.score(finding.kind) < 0.4]
        * 2,
    ]
    # A plain statement is not made up merely because it is unusual.
    likely = max(unit.worth for unit in own) + 0.5 * head.score("fiction") * (finding.form == "note")
    doubt = 0.2 if answers else 0.0 if finding.kind in ("name", "amount") else _leaning(own[0], vectors)
    # The more that words name, the less they need what came before.
    doubt *= 3 / max(3, len(topic_terms(finding.gist)))
    return likely * (1 - 0.6 * doubt) + 0.08 * (sum(signs) - sum(faults))


def _finding(units: Sequence[Unit], index: int, vectors: VectorCache) -> Finding:
    unit = units[index]
    if (kind := kind_of(unit)) in STYLES:
        attribute, text = _STYLE_NOTES[kind]
        return Finding("rule", text, [unit], unit, text, attribute=attribute)
    before, after = _lead_up(units, index, vectors), _sequel(units, index)
    if not after and (finding := noted(kind, unit, stands=before == [])):
        return finding
    for cited in ([*before, unit, *after], [*before, unit]) if before is not None else ():
        if finding := quoting(kind, cited, unit):
            return finding
    if not (finding := quoting(kind, [unit], unit)):
        return Finding(kind, "", [unit], unit, unit.bare, complete=False)
    # Words still tell something when what they point to is lost, if they name much, have a day or an
    # amount, or follow the explanation that is kept beside them.
    counted = kind in ("habit", "health") and numbers(unit.bare) and not points_back(unit.bare)
    explained = kind == "struggle" and index and units[index - 1].score("helped") > 0.4
    finding.complete = bool(
        counted or explained or len(unit.terms) > (1 if finding.days or kind == "problem" else 4)
    )
    return finding


def _lead_up(units: Sequence[Unit], index: int, vectors: VectorCache) -> list[Unit] | None:
    """What must come before the unit: earlier words, the PAL's question or nothing. None if none would do."""
    for at in range(index, max(index - 4, -1), -1):
        unit, question = units[at], units[at].needed_question
        if at < index and (
            unit.prompt is not units[index].prompt or unit.asks or unit.score("fiction") > 0.5
        ):
            break
        if not _leans(unit, vectors) and (at == index or unit.score("chatter") < 0.6):
            return list(units[at:index])
        if question and len(question.terms) > 2 * points_back(question.bare):
            return [question, *units[at:index]]
    return None


def _leans(unit: Unit, vectors: VectorCache) -> bool:
    if not unit.terms or points_back(unit.bare):
        return not unit.terms or _leaning(unit, vectors) > 0.3
    if unit.has("first_person"):
        return False
    return unit.needed_question is not None or (len(unit.terms) < 4 and _leaning(unit, vectors) > 0.5)


def _leaning(unit: Unit, vectors: VectorCache) -> float:
    """The probability that a reader would need the words before these."""
    return classify("leaning", unit.bare, vectors)["leans"]


def _sequel(units: Sequence[Unit], index: int) -> list[Unit]:
    """The words after the unit that qualify or finish it, unless they make an item of their own."""
    found: list[Unit] = []
    for unit in units[index + 1 : index + 3]:
        adds = unit.text.lower().startswith("but ") or (unit.worth > 0.3 and unit.terms)
        finishes = unit.sentence == units[index].sentence and adds and unit.worth < 0.55
        if (
            unit.asks
            or unit.prompt is not units[index].prompt
            or not (finishes or says("second_thought", unit.text))
        ):
            break
        found.append(unit)
    return found


def _belong_together(earlier: Finding, finding: Finding) -> bool:
    """Whether one quotation serves for both: they share words, or stand side by side."""
    kinds = {earlier.kind, finding.kind}
    if kinds & set(CONSEQUENTIAL):
        return len(kinds) == 1 and finding.form == "quote" and earlier.head.place[0] == finding.head.place[0]
    # An obstacle is followed up apart from the goal or the product, which outlasts it.
    obstacle = finding.kind == "problem" != earlier.kind
    if obstacle or not (earlier.complete and finding.complete) or (earlier.days and finding.days):
        return False
    if not set(earlier.units).isdisjoint(finding.units):
        return not earlier.attribute
    if (
        earlier.is_event != finding.is_event
        or "passing" in kinds
        or earlier.head.prompt is not finding.head.prompt
    ):
        return False
    # A doubtful remark reads better beside its neighbour than as an item of its own.
    weaker, stronger = sorted((earlier, finding), key=lambda one: one.merit)
    gap = finding.head.sentence - earlier.units[-1].sentence
    doubtful = weaker.merit < _DOUBTFUL and weaker.head.worth > 0.4 and not weaker.attribute
    return stronger.form == "quote" and ((gap == 0 and weaker.form == "quote") or (gap <= 1 and doubtful))
