"""What became of the follow-ups that were waiting: asked about, settled, moved, or only mentioned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from consolidation.learners.builtin import wording
from consolidation.learners.builtin.dates import Days, find_dates
from consolidation.learners.builtin.lexicon import LISTS, WORDS, says, topic_terms, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.similarity import Similarity
from consolidation.learners.builtin.speech import spelled_out
from consolidation.learners.interface import FollowUpChange, KnownEvent

_PARAPHRASE = 0.42
_EXPECTED_PARAPHRASE = 0.3
_SHARED_WORD = 0.12
_OUTCOME_SALIENCE = 0.55
_FRESH_DAYS = 14
_MOST_EMBEDDED = 40
_OCCASIONS = topic_terms(" ".join(WORDS["occasions"]))
_FRAMING = topic_terms(" ".join(WORDS["framing"]))
_SYNONYMS = [topic_terms(group) for group in LISTS.data["same_occasions"]]
_POINTS_BACK = re.compile(r"(?:it|that|they|he|she|all|everything)\b", re.IGNORECASE)


def subject_terms(text: str) -> set[str]:
    terms = topic_terms(text) - _FRAMING
    return {
        min(group) if (group := next((group for group in _SYNONYMS if term in group), None)) else term
        for term in terms
    }


def same_matter(event: str, said: str) -> bool:
    """Whether the words speak of the event: "the meeting" may be "Board meeting", "a staff meeting" not."""
    wanted, found = subject_terms(event), subject_terms(said)
    shared = wanted & found
    if not shared:
        return False
    if len(shared) >= 2 or shared == wanted:
        return True
    if shared & _OCCASIONS:
        return not _is_another(shared, said, wanted)
    if (found - wanted) & _OCCASIONS and wanted & _OCCASIONS:
        return False
    return len(wanted) <= 3 and len(found) <= 3


def _is_another(shared: set[str], said: str, wanted: set[str]) -> bool:
    words = said.lower().split()
    for index, word in enumerate(words[1:], start=1):
        if subject_terms(word) & shared:
            before = words[index - 1]
            return before in ("a", "an", "another") or (
                bool(subject_terms(before) - wanted) and len(wanted) > 1
            )
    return False


@dataclass
class Outcomes:
    changes: list[FollowUpChange] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    """How things went, where the person's words make sense only beside the event."""
    spent: set[Clause] = field(default_factory=set)
    """Clauses that speak of a waiting event, and so open no follow-up of their own."""


class FollowUps:
    def __init__(self, events: Sequence[KnownEvent], similarity: Similarity) -> None:
        self._waiting = [event for event in events if event.waiting]
        self._similarity = similarity
        self._embedded = 0

    def outcomes(self, clauses: Sequence[Clause]) -> Outcomes:
        """From the clauses of both speakers, in order."""
        outcomes = Outcomes()
        changes: dict[tuple[str, bool], FollowUpChange] = {}
        topic: list[KnownEvent] = []
        topic_until = -1
        order = {
            position: index
            for index, position in enumerate(dict.fromkeys(clause.citation.position for clause in clauses))
        }
        just_asked = False
        for clause in clauses if self._waiting else ():
            turn = order[clause.citation.position]
            if clause.speaker == "assistant":
                if raised := self._raised(clause):
                    topic, topic_until, just_asked = raised, turn + 1, True
                    for event in raised:
                        if _is_due(event, clause.said_at.date()):
                            changes.setdefault(
                                (event.ref, True), FollowUpChange(event.ref, "asked", [clause.citation])
                            )
                continue
            if clause.unreal:
                continue
            named = self._spoken_of(clause)
            implied = (
                topic
                if not named and turn <= topic_until and _continues(clause, just_asked=just_asked)
                else []
            )
            for event in named or implied:
                change = _change(
                    event, clause, answering=event in topic and turn <= topic_until, named=bool(named)
                )
                if change is None:
                    continue
                earlier = changes.get((event.ref, False))
                if (
                    earlier is None
                    or change.outcome == "moved"
                    or (
                        earlier.outcome == "mentioned"
                        and change.outcome == "resolved"
                        and (named or not says("still_open", spelled_out(earlier.citations[0].quote)))
                    )
                ):
                    changes[event.ref, False] = change
                    if change.outcome == "resolved":
                        outcomes.notes += _how_it_went(event, clause, named=bool(named))
                if change.outcome != "resolved" or not _is_another_time(event, clause):
                    outcomes.spent.add(clause)
            if named:
                topic, topic_until = named, turn
            just_asked = just_asked and not topic_words(clause.text) and not implied
        outcomes.changes = list(changes.values())
        return outcomes

    def _earlier_than(self, clause: Clause) -> list[KnownEvent]:
        return [event for event in self._waiting if event.said_at <= clause.said_at]

    def _raised(self, clause: Clause) -> list[KnownEvent]:
        if (
            not clause.asks
            and not says("raises", clause.text)
            and not re.search(r"\b(?:last time|you (?:mentioned|said|had|told))", clause.text, re.IGNORECASE)
        ):
            return []
        waiting = self._earlier_than(clause)
        named = [event for event in waiting if same_matter(event.text, clause.text)]
        if named or says("how_it_went", clause.text):
            return named or self._paraphrased(waiting, clause)
        about = subject_terms(clause.text)
        return self._paraphrased([event for event in waiting if about & subject_terms(event.text)], clause)

    def _spoken_of(self, clause: Clause) -> list[KnownEvent]:
        waiting = self._earlier_than(clause)
        named = [event for event in waiting if same_matter(event.text, clause.text)]
        if named or clause.asks or not says("verdict", clause.text):
            return named
        today, about = clause.said_at.date(), subject_terms(clause.text)
        likely = [
            event
            for event in waiting
            if (_has_just_been(event, today) if event.starts_on else about & subject_terms(event.text))
        ]
        return self._paraphrased(likely, clause)

    def _paraphrased(self, waiting: list[KnownEvent], clause: Clause) -> list[KnownEvent]:
        today = clause.said_at.date()
        days = [phrase.days(today, past=True) for phrase in find_dates(clause.text)]
        on_that_day = [
            event for event in waiting if event.starts_on and (event.starts_on, event.starts_on) in days
        ]
        if (
            clause.speaker == "assistant"
            and len(on_that_day) == 1
            and not subject_terms(clause.text) & _OCCASIONS
        ):
            return on_that_day
        self._embedded += bool(waiting)
        if self._embedded > _MOST_EMBEDDED:
            return []
        recent = sorted(waiting, key=lambda event: event.said_at)[-_MOST_EMBEDDED:]
        others = [
            event
            for event in recent
            if not subject_terms(event.text) & subject_terms(clause.text) & _OCCASIONS
        ]
        scored = [
            (
                self._similarity.between(event.text, " ".join(topic_words(clause.text)))
                + _SHARED_WORD * bool(subject_terms(event.text) & subject_terms(clause.text)),
                event,
            )
            for event in others
        ]
        score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
        is_expected = best is not None and clause.speaker == "assistant" and _has_just_been(best, today)
        return [best] if best and score >= (_EXPECTED_PARAPHRASE if is_expected else _PARAPHRASE) else []


def _has_just_been(event: KnownEvent, today: date) -> bool:
    return event.starts_on is not None and 0 <= (today - event.starts_on).days <= _FRESH_DAYS


def _is_due(event: KnownEvent, today: date) -> bool:
    """ "Ready for Thursday?" on Wednesday does not use up Friday's "How did it go?"."""
    if event.starts_on is None or event.kind == "thread":
        return True
    return event.starts_on < today


def _is_ongoing_goal(event: KnownEvent) -> bool:
    """One good week does not settle "Runs on Tuesday mornings"."""
    is_stuck = says("obstacle", event.text) or says("blocker", spelled_out(event.text))
    return (
        event.kind == "thread"
        and not is_stuck
        and (says("pursued", event.text) or says("routine", event.text))
    )


def _continues(clause: Clause, *, just_asked: bool) -> bool:
    if clause.asks:
        return False
    return (
        just_asked
        or bool(_POINTS_BACK.match(clause.text))
        or (clause.statement is None and bool(find_dates(clause.text)))
    )


def _coming_days(clause: Clause) -> Days | None:
    today = clause.said_at.date()
    phrases = [phrase for phrase in find_dates(clause.text) if phrase.preposition not in ("from", "since")]
    past = (
        clause.statement is not None
        and clause.statement.tense == "past"
        and not says("put_off", clause.text)
        and not says("preparing", clause.text)
    )
    days = phrases[-1].days(today, past=past) if phrases else None
    return days if days and days[1] >= today and not (past and days[0] <= today) else None


def _is_another_time(event: KnownEvent, clause: Clause) -> bool:
    return (
        _coming_days(clause) is not None
        and event.starts_on is not None
        and not says("called_off", clause.text)
    )


def _change(event: KnownEvent, clause: Clause, *, answering: bool, named: bool) -> FollowUpChange | None:
    said, cited = spelled_out(clause.citation.quote), [clause.citation]
    mentioned = FollowUpChange(event.ref, "mentioned", cited)
    today = clause.said_at.date()
    if (
        says("called_off", said)
        and not says("put_off", said)
        and not clause.asks
        and not re.search(r"not (?:been )?cancel", said)
    ):
        return FollowUpChange(event.ref, "resolved", cited)
    if _is_ongoing_goal(event):
        return mentioned
    coming = _coming_days(clause)
    if coming and event.kind != "thread":
        if event.starts_on and coming[0] <= event.starts_on <= coming[1]:
            return mentioned
        has_passed = event.starts_on is not None and (event.ends_on or event.starts_on) < today
        is_new_one = re.search(r"\b(?:another|next one|again)\b", said) or (
            has_passed and re.search(r"\bhave an?\b", said)
        )
        if is_new_one and not says("put_off", said):
            return None
        return FollowUpChange(event.ref, "moved", cited, coming[0], coming[1])
    if clause.asks or (says("still_open", said) and not says("settled", said)) or says("not_yet", said):
        return mentioned
    if (event.starts_on and event.starts_on > today and event.kind == "plan") or (
        says("put_off", said) and event.kind == "plan"
    ):
        return mentioned
    is_past = (
        clause.statement is not None and clause.statement.tense == "past" and not says("preparing", said)
    )
    if event.kind == "thread":
        is_over = says("settled", said) and not (
            clause.statement and clause.statement.negated and clause.statement.perfect
        )
        is_over = is_over or (answering and not named and bool(re.match(r"(?i)\W*(?:yes|yeah|yep)", said)))
    else:
        is_over = is_past or says("settled", said) or (answering and not says("evasion", said))
    return FollowUpChange(event.ref, "resolved", cited) if is_over else mentioned


def _how_it_went(event: KnownEvent, clause: Clause, *, named: bool) -> list[Note]:
    statement = clause.statement
    has_been = event.starts_on is not None and event.starts_on <= clause.said_at.date()
    days = (event.starts_on, event.ends_on or event.starts_on) if event.starts_on and has_been else None
    if named and statement and statement.who != "pronoun":
        return [
            Note(
                "moment",
                wording.note(statement),
                clause,
                days=statement.days or days,
                salience=_OUTCOME_SALIENCE,
            )
        ]
    if len(clause.text.split()) < 2 or len(event.text.split()) > 6:
        return []
    told = wording.note(statement) if statement and statement.who == "self" else clause.text
    text = f"{event.text}: {told[0].lower()}{told[1:]}"
    return [Note("moment", wording.sentence(text), clause, days=days, salience=_OUTCOME_SALIENCE)]
