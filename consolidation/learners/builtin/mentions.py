"""Plans that are only mentioned: in a fragment, among other remarks, or with the day in the clause before."""

import re
from dataclasses import replace
from itertools import pairwise

from consolidation.learners.builtin import events
from consolidation.learners.builtin.dates import Days, find_dates, without_dates
from consolidation.learners.builtin.grammar import parse
from consolidation.learners.builtin.lexicon import WORDS, is_past_form, key, says, topic_words, word_classes
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import dangles
from consolidation.learners.builtin.speech import plain, with_subject

_PAUSE = re.compile(r", (?!\d{4})| [-–—] |—|\.{3} ?| (?:so|but|because) |(?<=day) and (?!\w+day\b)")
_LONGEST_FRAGMENT = 8
# With no verb to give a tense, "March 5" is taken for a day to come only if that is soon.
_FRAGMENT_REACH_DAYS = 45
_NO_OCCASION = WORDS["generic_nouns"] | WORDS["talk_nouns"] | WORDS["feelings"] | WORDS["moods"]


def plan_in_passing(clause: Clause) -> Note | None:
    """The plan in "brain's elsewhere, got a dentist thing on Wednesday"."""
    if not find_dates(clause.text):
        return None
    if any(says(cue, clause.text) for cue in ("not_happening", "called_off", "dictating", "did_already")):
        return None
    statement, parts = clause.statement, _PAUSE.split(clause.text)
    if statement and (statement.tense == "past" or statement.perfect) and not is_jumbled(clause):
        return None
    for before, part in pairwise(["", *parts]):
        if plan := _plan_in_part(clause, part) or _plan_across_a_pause(clause, before, part):
            return plan
    return None


def is_jumbled(clause: Clause) -> bool:
    """Whether it is a string of remarks, which only looks like one statement."""
    statement, (first, *others) = clause.statement, _PAUSE.split(clause.text)
    if statement is None or statement.who != "thing" or not others:
        return False
    opening = parse(first, clause.said_at.date())
    if find_dates(first):
        return opening is not None and opening.verb == "be" and not opening.rest
    return opening is None


def plans_in_a_list(clause: Clause) -> list[Note]:
    """Both plans of "I have physio tomorrow and the plumber on Friday"."""
    dated = find_dates(clause.text)
    if len(dated) < 2 or clause.asks or (clause.statement and clause.statement.tense == "past"):
        return []
    parts = re.split(r",? (?:and then|and|then) |, ", clause.text)
    if len(parts) != len(dated):
        return []
    plans = [plan for part in parts if (plan := _plan_in_part(clause, part))]
    return plans if len(plans) == len(parts) else []


def plan_for_the_day(previous: Clause, clause: Clause) -> Note | None:
    """After "I can't do Thursday" or "big day Friday", the next clause tells what happens then."""
    statement, dated = clause.statement, find_dates(previous.text)
    if statement is None or statement.days or len(dated) != 1 or previous.unreal or previous.asks:
        return None
    today = clause.said_at.date()
    if statement.tense == "past" or statement.perfect or dangles(statement):
        return None
    days = dated[0].days(today, past=False)
    if not days or days[0] <= today or not says("day_is_taken", without_dates(previous.text, dated, today)):
        return None
    plan = events.plan_in(clause, replace(statement, days=days))
    return replace(plan, citations=[previous.citation, clause.citation]) if plan else None


def _plan_across_a_pause(clause: Clause, before: str, part: str) -> Note | None:
    """ "Eye test, Thursday"."""
    is_only_a_day = not without_dates(part, find_dates(part), clause.said_at.date())
    is_named = bool(WORDS["occasions"] & set(topic_words(before)))
    return _plan_in_part(clause, f"{before} {part}") if is_only_a_day and is_named else None


def _plan_in_part(clause: Clause, part: str) -> Note | None:
    today, text = clause.said_at.date(), plain(part)
    dated = find_dates(text)
    if len(dated) != 1 or any(says(cue, text) for cue in ("question", "request", "parting", "unreal")):
        return None
    if clause.asks and clause.text.endswith(part):
        return None
    statement = parse(with_subject(text) if says("implied_subject", text) else text, today)
    if statement and statement.who != "thing":
        return None if dangles(statement) else events.plan_in(clause, statement)
    if statement and not dangles(statement) and (plan := events.plan_in(clause, statement)):
        return plan
    days = dated[0].days(today, past=False)
    name = re.sub(r"^(?:got|have|it is|there is) ", "", without_dates(text, dated, today))
    ends_with_the_day = says("time_of_day", text[dated[0].end :].strip()) or dated[0].end == len(text)
    if not days or dated[0].preposition not in ("", "on", "in", "at") or not _is_soon(days, clause, text):
        return None
    if not (ends_with_the_day or dated[0].start == 0) or not _names_something(name):
        return None
    return Note("plan", events.title(name), clause, days=days, follow_up=True)


def _is_soon(days: Days, clause: Clause, text: str) -> bool:
    ahead = (days[0] - clause.said_at.date()).days
    return 0 < ahead <= _FRAGMENT_REACH_DAYS or (ahead == 0 and "tonight" in text.lower())


def _names_something(name: str) -> bool:
    """Whether the words are a noun phrase that could stand in a diary."""
    words = [key(word) for word in name.split()]
    if not 0 < len(words) <= _LONGEST_FRAGMENT or says("no_diary_entry", name):
        return False
    if any(word in WORDS["auxiliaries"] | WORDS["subjects"] or is_past_form(word) for word in words):
        return False
    is_order = "VERB" in word_classes(words[0]) and words[1:2] and words[1] in WORDS["determiners"]
    if is_order and not words[0].endswith("ing"):
        return False
    return any(
        word not in _NO_OCCASION and ("NOUN" in word_classes(word) or not word_classes(word))
        for word in topic_words(name)
        if not word.isdecimal()
    )
