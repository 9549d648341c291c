"""Deciding what each of the person's units is, from its scores and the talk around it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from consolidation.learners.builtin.classifier import NOT_KEPT, VectorCache, classify
from consolidation.learners.builtin.english import PATTERNS, says, topic_terms, verb_of
from consolidation.learners.builtin.units import LECTURE, Unit
from consolidation.learners.interface import SaidTurn, Snapshot
from memory.language.dates import find_dates, is_recurring
from memory.language.negation import is_negated
from memory.language.numbers import numbers

AHEAD = ("plan", "commitment", "problem", "moved")
BEHIND = ("event", "outcome", "ending", "cancelled")
STYLES = ("shorter", "longer", "simpler")
CONSEQUENTIAL = ("name", "rule", "ritual", "amount", "ending", "cancelled", "moved")
"""Kinds that revise memory or steer the PAL. Each is an item of its own, and never a mere best guess."""

_LIKELY = 0.3
_TURNS_OF_A_GAME = 6
"""For so many turns after the last words that sounded like make-believe."""
_AHEAD_FROM = 0.5
_PLAINLY_IDLE = 0.8
"""A unit that is idle talk this surely, by its words alone, is not worth the time that a vector takes."""
_HEARD_MORE = {"setup": "possession", "practice": "struggle"} | dict.fromkeys(
    ("issues", "company", "care"), "problem"
)
"""A role with one of these sections hears that kind of thing more often than others do."""
_ABOUT_THE_TASK = ("goal", "commitment", "concern", "preference", "limit", "problem", "rule", "struggle")
"""Where a PAL with no work of its own answers at length, these mostly just say what help is wanted."""


def label_units(units: Sequence[Unit], snapshot: Snapshot, vectors: VectorCache) -> None:
    odds = {_HEARD_MORE[section.key]: 3.0 for section in snapshot.role.sections if section.key in _HEARD_MORE}
    if answers_at_length(snapshot) and not snapshot.role.keep:
        odds |= dict.fromkeys(_ABOUT_THE_TASK, 0.15) | {"request": 3.0, "vague": 3.0}
    for unit in units:
        _score(unit, odds, vectors)
    exercises = {unit.sentence for unit in units if _repeats_a_sum(unit)}
    for aim, unit in pairwise(units):
        # In "I'll run on Tuesdays, but meetings keep landing there", only the "but" makes an obstacle.
        objects = aim.sentence == unit.sentence and says("objection", unit.text) and unit.terms
        if objects and aim.score("commitment") > 0.5 and unit.score("problem", "remark", "vague") > 0.5:
            unit.scores = dict.fromkeys(unit.scores, 0.0) | {"problem": 1.0}
    for unit in units:
        if unit.sentence in exercises:
            unit.scores = {"exercise": 1.0}
        elif _is_an_order(unit):
            unit.scores = {"request": 1 - unit.score("frame"), "frame": unit.score("frame")}
        elif unit.asks and "my" in unit.words and unit.days(past=False):
            # "Can you help me prepare for my test on Friday?" asks, and tells of a plan too.
            unit.scores = dict.fromkeys(unit.scores, 0.0) | {"plan": 1.0}
    drills = {reply.position for turn, reply in pairwise(snapshot.turns) if _sets_a_drill(turn)}
    drilled = [unit for unit in units if unit.citation.position in drills and unit.score("helped") < _LIKELY]
    for unit in [*drilled, *_in_a_frame(units), *_under_another_name(units, snapshot), *_taken_back(units)]:
        unit.scores = {"fiction": 1.0}


def answers_at_length(snapshot: Snapshot) -> bool:
    """Whether the PAL is being consulted, and not chatted with."""
    replies = [len(turn.text) for turn in snapshot.turns if turn.role == "assistant"]
    return bool(replies) and median(replies) > LECTURE


def _score(unit: Unit, odds: dict[str, float], vectors: VectorCache) -> None:
    unit.scores = {"chatter": 1.0}
    question = unit.needed_question
    asked, text = (question.bare, unit.text) if question else ("", unit.bare)
    for by_words in (True, False) if unit.bare or (question and says("affirms", text)) else ():
        scores = classify("person", text, vectors, asked, by_words=by_words)
        scores = {label: score * odds.get(label, 1) for label, score in scores.items()}
        total = sum(scores.values())
        unit.scores = {label: score / total for label, score in scores.items()}
        if unit.score("chatter", "vague", "remark", "request") > _PLAINLY_IDLE and not unit.has("brevity"):
            break
        unit.vector = vectors.vector(f"{asked} {text}".strip())


def kind_of(unit: Unit) -> str:
    """The likeliest kind of thing worth keeping, where the grammar does not rule it out."""
    kinds = defaultdict(
        float, {kind: p for kind, p in unit.scores.items() if kind not in (*NOT_KEPT, *STYLES)}
    )
    prompt = " ".join(sentence.text for sentence in unit.prompt[-2:])
    if style := _style_asked_for(unit):
        return style
    if says("hopes_for_help", unit.bare):
        return "problem"
    if says("greets_with_name", unit.text):
        return "name"
    # With no greeting and no capital, "im skint" gives no name.
    if not (says("introduces", unit.text) or says("asks_name", prompt)):
        # An unknown word after "I'm" that is no name is most often a condition or a medicine.
        kinds["health"] += kinds["name"] * (kinds["health"] > 0.1)
        kinds["name"] = 0
    if says("usually", f"{unit.bare} {prompt if unit.question else ''}") or _is_weekly(unit):
        kinds |= {"habit": unit.score("habit", "plan", "commitment"), "plan": 0, "commitment": 0}
    elif is_recurring(unit.bare):
        kinds |= {"habit": unit.score("habit", "plan"), "plan": 0}
    if is_negated(" ".join(unit.words[:4])) and unit.words[:1] != ["not"] and len(unit.words) < 9:
        kinds["plan"] = 0
    elif kinds["plan"] + kinds["habit"] * ("next" in unit.words) > 0.08 and unit.days(past=False):
        kinds |= {"plan": unit.score("plan", "problem", "habit"), "problem": 0, "habit": 0}
    kinds["ending"] *= len(unit.words) < 16
    unsure = {kind for kind in (*CONSEQUENTIAL, "passing", "struggle", "outcome") if kinds[kind] < _LIKELY}
    ahead = sum(kinds[kind] for kind in AHEAD) >= _AHEAD_FROM * (0.5 if unit.days(past=False) else 1)
    ahead = ahead or kinds["problem"] >= max(unit.scores.values())
    if ahead and unsure >= {"ritual", "rule", "name", "ending"}:
        return max(AHEAD, key=kinds.__getitem__)
    return max((kind for kind in kinds if kind not in (*AHEAD, *unsure)), key=kinds.__getitem__)


def _style_asked_for(unit: Unit) -> str | None:
    if unit.score(*STYLES) < _LIKELY or len(unit.words) > 12 or not says("of_replies", unit.bare):
        return None
    if unit.has("brevity") == unit.has("fullness") or unit.score("simpler") > _LIKELY:
        return max(STYLES, key=unit.score) if unit.score(*STYLES) > 2 * _LIKELY else None
    # Opposites have vectors that are nearly alike, so the words decide which way a request goes.
    return "shorter" if unit.has("brevity") != says("too_much", unit.bare) else "longer"


def _is_weekly(unit: Unit) -> bool:
    """ "I'm in the office Tuesday to Thursday" tells of a routine, as nothing in it looks ahead."""
    runs = any(p.until and p.form == "weekday" and "which" not in p.parts for p in find_dates(unit.bare))
    return runs and not says("future", unit.bare) and not any(word[-3:] == "ing" for word in unit.words[:3])


def _in_a_frame(units: Sequence[Unit]) -> Iterator[Unit]:
    """A game lasts until it is left or peters out. A text handed over fills its turn, or the next."""
    playing, handed_over_in, last_move = False, None, 0
    for index, unit in enumerate(units):
        last_move = unit.citation.position if unit.score("fiction", "frame") > _LIKELY else last_move
        lasts = unit.citation.position - last_move <= _TURNS_OF_A_GAME
        playing = playing and lasts and not says("out_of_character", unit.text)
        frame, supposes = unit.score("frame"), unit.words[:1] in (["imagine"], ["suppose"])
        if playing or unit.citation.position == handed_over_in:
            yield unit
        elif says("opens_a_game", unit.bare) or (frame > _LIKELY and says("make_believe", unit.text)):
            playing, last_move = True, unit.citation.position
        elif supposes or frame > (0.2 - unit.text.endswith(":") if says("handed_text", unit.text) else 0.6):
            following = units[index + 1 : index + 9]
            yield from (later for later in following if later.sentence == unit.sentence)
            begun = (
                supposes or ": " in unit.text or any(later.sentence == unit.sentence for later in following)
            )
            later_on = [unit] if begun else [u for u in following if u.sentence > unit.sentence]
            handed_over_in = later_on[0].citation.position if later_on else None


def _under_another_name(units: Sequence[Unit], snapshot: Snapshot) -> list[Unit]:
    """After even a hint of a borrowed text, a turn that gives a new name is someone else's."""
    known = topic_terms(" ".join(fact.text for fact in snapshot.facts if fact.attribute == "name")) - {"name"}
    hint = next(
        (index for index, unit in enumerate(units) if known and unit.score("frame") > 0.05), len(units)
    )
    renamed = {
        u.citation.position for u in units[hint + 1 :] if u.score("name") > 0.5 and not known & u.terms
    }
    return [unit for unit in units if unit.citation.position in renamed]


def _taken_back(units: Sequence[Unit]) -> Iterator[Unit]:
    """What "just kidding" is said of: the words before it in its turn, or else the turn before."""
    for index, unit in enumerate(units):
        if joke := PATTERNS["only_joking"].search(unit.bare):
            yield unit
            if index and not topic_terms(unit.bare[: joke.start()]):
                yield from (
                    u for u in units[:index] if u.citation.position == units[index - 1].citation.position
                )


def _is_an_order(unit: Unit) -> bool:
    """ "Write an e-mail saying that I am ill" tells nothing, unlike an order on how the PAL is to talk."""
    verb, following = [*unit.words[unit.words[:1] in (["now"], ["please"]) :], "", ""][:2]
    orders = verb_of(verb) == verb != "" and following in ("a", "an", "the", "me", "your", "this")
    has_no_subject = verb in ("have", "need", "love", "like", "hate", "quit", "put", "read", "run", "own")
    return orders and not has_no_subject and unit.score("rule", "ritual", "name", *STYLES) < 0.3


def _sets_a_drill(turn: SaidTurn) -> bool:
    return turn.role == "assistant" and says("sets_a_drill", turn.text[-200:])


def _repeats_a_sum(unit: Unit) -> bool:
    """ "I have 12 apples" is no fact when the PAL has just set a problem."""
    prompt = " ".join(sentence.text for sentence in unit.prompt) if numbers(unit.text) else ""
    echoes = "?" in prompt and len(numbers(prompt)) > 1 and numbers(prompt) & numbers(unit.text)
    return says("sets_a_problem", prompt) or bool(echoes and unit.score("exercise") > 0.03)
