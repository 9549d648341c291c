"""What a number measures: something in the catalogue that fits it, or else what the person calls it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from consolidation.learners.builtin import english
from consolidation.learners.builtin.english import WORDS, tokens
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.units import Unit
from memory.language.numbers import with_digits
from memory.language.quantities import CLOCK, THOUSANDS, find_quantities, units_in
from memory.language.terms import STOP_WORDS
from memory.over_time.catalogue import KINDS, MEASURES, Measure

_NAME = r"(?P<name>[a-z][a-z0-9-]+(?: [a-z][a-z-]+){0,2}?)"
_IS = r"(?:'s| is| was| are| were| has been| came (?:back|in|out)| at| of|:)"
_STATED = re.compile(rf"(?:^\W*(?:and |so )?(?:the |my )?|\bmy ){_NAME}{_IS}(?: \w+){{0,3}} ?$")
_ASKED = re.compile(
    rf"\b(?:how many|(?:what|how|where)(?:'s| is| was| are| were| about| would you rate)? (?:your|the)"
    rf"|and (?:your|the)|rate (?:your|the)) {_NAME}"
    r"(?=[?,]| (?:did|do|have|are|were|been|today|now|this|at|on|out|from|in|like|last|so)\b)"
)
_VAGUE = {"score", "number", "reading", "level", "result", "time", "total", "average", "best"}
_TIMES = WORDS["times"] | WORDS["units"] | {"now", "flat", "exactly", "total", "max", "tops", "dead", "right"}


@dataclass(frozen=True)
class Named:
    name: str
    value: float
    unit: str
    how: str
    """Where the name was found, for the classifier."""
    source: Unit | None = None
    """The other words that gave it."""


def name_of(candidate: Candidate) -> Named | None:
    counted, own = _counted(candidate), _in_own_words(candidate, stated=True)
    cued = _cued(candidate, is_counted=bool(counted))
    # "My tinnitus is a six" is not about whatever the PAL had asked.
    if cued and not (own and own.how == "my" and cued.how in ("question", "turn") and own.name not in _VAGUE):
        return cued
    if counted:
        return Named(counted, candidate.quantity.value, "", "counted")
    said = candidate.quantity.unit
    implied = [m for m in MEASURES if ("/" if said.startswith("/") else said) in m.implied]
    rating = MEASURES[-1]
    if any(_place(rating, question.text, "") is not None for question in candidate.questions):
        implied.append(rating)
    by_unit = next(filter(None, (_as(measure, candidate, "implied", None) for measure in implied)), None)
    if by_unit and by_unit.name != "rating":
        return by_unit
    return own or _in_own_words(candidate, stated=False) or by_unit


def _cued(candidate: Candidate, *, is_counted: bool) -> Named | None:
    vague = None
    for how, text, source in _scopes(candidate):
        # "Two cats" is no answer to "How did you sleep?".
        if (is_counted and how != "unit") or (vague and how == "turn"):
            break
        cued = [(at, each) for each in MEASURES[:-1] if (at := _place(each, text, how)) is not None]
        for _, measure in sorted(cued, key=lambda each: each[0]):
            if named := _as(measure, candidate, how, source):
                # Hours "by the clock" may yet turn out to be hours of sleep.
                if named.name != "time":
                    return named
                vague = vague or named
    return vague


def _scopes(candidate: Candidate) -> Iterator[tuple[str, str, Unit | None]]:
    unit, span = candidate.unit, candidate.quantity.span
    yield "unit", " ".join(tokens(candidate.after)[:3]) if _counted(candidate) else "", None
    yield "piece", f"{candidate.before} ¤ {candidate.after}", None
    yield "clause", f"{candidate.clause[: span.start]} ¤ {candidate.clause[span.end :]}", None
    near = [*candidate.earlier, *candidate.later]
    yield from (("sentence", other.text, other) for other in near if other.sentence == unit.sentence)
    yield from (("question", question.text, question) for question in candidate.questions)
    yield from (("turn", other.text, other) for other in near if other.sentence != unit.sentence)


@cache
def _pattern(cues: str) -> re.Pattern[str]:
    ways = "|".join(re.escape(cue).replace("_", "[ -]") for cue in cues.split())
    return re.compile(rf"(?<![\w.-])(?:{ways or '(?!)'})(?:'?s)?\b")


def _plain(text: str) -> str:
    """In digits, but "five k" stays a race's name."""
    return re.sub(r"\b(\d\d?)000\b(?! ?m)", r"\1k", with_digits(text.lower().replace("’", "'")))


def _place(measure: Measure, text: str, how: str) -> int | None:
    """How far its nearest cue is from the number."""
    text = _plain(text)
    # A part of the body that is named in another sentence says nothing of pain.
    kinds = {} if how == "turn" and measure.kinds == "body" else KINDS.get(measure.kinds, {})
    cues = " ".join([measure.cues, *kinds.values()])
    at = max(text.find("¤"), 0) if how != "question" else len(text)
    return min(
        (min(abs(m.start() - at), abs(m.end() - at)) for m in _pattern(cues).finditer(text)), default=None
    )


def _as(measure: Measure, candidate: Candidate, how: str, source: Unit | None) -> Named | None:
    kind, kind_source = _kind(measure, candidate)
    value, unit = candidate.quantity.value, candidate.quantity.unit
    if unit == CLOCK:
        is_long = measure.usual == "hours" or ("marathon" in kind and value < 8)
        unit = "hours" if is_long else "minutes"
    elif unit == THOUSANDS:
        value, unit = (value, "km") if "km" in measure.units else (value * 1000, "")
    elif unit == "lb" and "£" in measure.units:
        unit = "£"
    if not measure.admits(value, unit):
        return None
    if unit in ("", "degrees"):
        unit = next((u for u in _units_near(candidate) if measure.admits(value, u)), measure.usual)
    name = measure.named.format(kind) if kind else measure.name
    return Named(name, value, unit, how, source or kind_source)


def _kind(measure: Measure, candidate: Candidate) -> tuple[str, Unit | None]:
    for _, text, source in _scopes(candidate) if measure.kinds else ():
        for kind, cues in KINDS[measure.kinds].items():
            if _pattern(cues).search(_plain(text)):
                return kind, source
    return "", None


def _units_near(candidate: Candidate) -> list[str]:
    """Those that are named with no number of their own."""
    near = [*candidate.questions[:2], *(e for e in candidate.earlier[:1] if not find_quantities(e.text))]
    return [unit for each in near for unit in units_in(each.text) if unit != "degrees"]


def _counted(candidate: Candidate) -> str:
    """The "sit-ups" of "40 sit-ups"."""
    if candidate.quantity.unit not in ("", THOUSANDS) or not re.match(r" [a-z]", candidate.after.lower()):
        return ""
    said = tokens(re.split(r"[,.;!?]", candidate.after)[0])[:2]
    for at, word in enumerate(said):
        if word in STOP_WORDS or word in _TIMES or word in WORDS["auxiliaries"] or not word[0].isalpha():
            break
        if word.endswith("s") and not word.endswith(("ss", "'s")):
            return " ".join(said[: at + 1])
    return ""


def _in_own_words(candidate: Candidate, *, stated: bool) -> Named | None:
    value, unit = candidate.quantity.value, candidate.quantity.unit
    question = next((each for each in candidate.questions if each.asks), None)
    if stated:
        match = _STATED.search(candidate.before.lower().replace("’", "'"))
    else:
        match = _ASKED.search(question.text.lower().replace("’", "'")) if question else None
    said = [word for word in match["name"].split() if word not in _TIMES] if match else []
    if not said or not all(map(english.is_topical, said[-1:])) or not STOP_WORDS.isdisjoint(said):
        return None
    unit = {CLOCK: "minutes", THOUSANDS: "km"}.get(unit, unit) or next(iter(_units_near(candidate)), "")
    if stated:
        is_mine = re.search(rf"(?i)\bmy {re.escape(said[0])}", candidate.before)
        return Named(" ".join(said), value, unit, "my" if is_mine else "stated")
    return Named(" ".join(said), value, unit, "asked", question)
