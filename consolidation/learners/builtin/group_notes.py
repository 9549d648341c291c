"""Wording what a member said as a note about the group, in which nobody speaks and no date goes stale."""

import re
from datetime import date

from consolidation.learners.builtin import notes
from consolidation.learners.builtin.english import LISTS, is_past, parts_of_speech, says, tokens
from memory.language.dates import DatePhrase, find_dates, is_recurring, without_dates
from memory.text.cleaning import one_line

Days = tuple[date, date]

_IMPERSONAL = [(LISTS.compile(said), note) for said, note in LISTS.data["impersonal"].items()]
_TENSE_WITHIN = 4
"""A statement's verb is among its first so many words."""


def tells_of_the_past(text: str) -> bool:
    said = tokens(text)[:_TENSE_WITHIN]
    first = next((at for at, word in enumerate(said) if is_past(word)), None)
    if first is None or says("present", " ".join(said[: first + 1])):
        return False
    # In "The team prefers written updates" the verb has come already.
    return not any(
        word.endswith("s") and parts_of_speech(word) == {"VERB"} for word in said[:first] if word != "has"
    )


def days_of(text: str, today: date) -> Days | None:
    """The days that the statement is about. Of "moved from Monday to Friday" they are the new ones."""
    phrases = [] if is_recurring(text) else find_dates(text)
    phrases = [phrase for phrase in phrases if phrase.preposition != "since" and phrase.form != "stretch"]
    if not phrases:
        return None
    if says("reschedules", text):
        kept = [phrase for phrase in phrases if not says("old_day", text[: phrase.start])] or phrases
        return (kept[-1].until or kept[-1]).days(today, past=False)
    return phrases[0].days(today, past=_looks_back(text))


def group_note(text: str, today: date) -> str:
    text = one_line(LISTS.patterns["padding"].sub("", _with_lasting_dates(text, today))).rstrip(".!, ")
    text = re.sub(r"(?i)^(we(?:'re|'ve| are| have)?) all\b", r"\1", text).replace("gonna", "going to")
    spoken = re.sub(r"(?i)^the ", "our ", re.sub(LISTS.patterns["group_has"], "we have ", text))
    if note := notes.plain_note(spoken, speaker="we"):
        return note
    for pattern, impersonal in _IMPERSONAL:
        text = pattern.sub(impersonal, text)
    text = re.sub(r"(?i)^the ", "", text)
    return text[:1].upper() + text[1:]


def _looks_back(text: str) -> bool:
    """ "We agreed to meet on Friday" is in the past tense, but its day is ahead."""
    return tells_of_the_past(text) and not says("arranges", text) and not says("reschedules", text)


def _with_lasting_dates(text: str, today: date) -> str:
    """A lone day is left to the event's dates. Any other that is relative to today is written out."""
    phrases = [] if is_recurring(text) else find_dates(text)
    if len(phrases) == 1 and phrases[0].preposition in ("", "on", "in", "at", "since"):
        before = tokens(text[: phrases[0].start])[-1:]
        needed = before and before[0] in LISTS.words["prepositions"]
        if not needed and (days_of(text, today) or phrases[0].preposition == "since"):
            return without_dates(text, phrases, today)
    past = _looks_back(text)
    for phrase in reversed(phrases):
        if phrase.relative and (days := phrase.days(today, past=past)):
            text = f"{text[: phrase.start]}{_written_out(phrase, days)}{text[phrase.end :]}"
    return text


def _written_out(phrase: DatePhrase, days: Days) -> str:
    when = " to ".join(dict.fromkeys(f"{day.day} {day:%B}" for day in days))
    return f"{phrase.preposition} {when}".strip()
