"""Clauses that tell something only together with the clause before them."""

import re
from dataclasses import replace

from consolidation.learners.builtin import events, facts, wording
from consolidation.learners.builtin.grammar import Statement, parse
from consolidation.learners.builtin.lexicon import is_known, says, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import dangles
from consolidation.learners.builtin.substance import is_chatter

_NEW_PLACE = re.compile(r"(?:be|start) (?P<place>(?:at|in|with) (?!an? |home|the moment)\D+)$")


def hindrance(previous: Clause, last: Note | None, clause: Clause) -> list[Note]:
    """An obstacle beside what it gets in the way of, or a blocker beside its cause."""
    statement, before = clause.statement, previous.statement
    if statement is None or before is None or previous.unreal or re.search(r"\byour?\b", statement.text):
        return []
    is_stuck, quote = events.is_stuck(statement), clause.citation.quote
    leans = dangles(statement) or len(topic_words(statement.text)) < 3
    if last and last.kind == "thread" and not last.recurs_days:
        goes_on = says("cause", quote) or (
            leans and (is_stuck or says("contrast", quote)) and topic_words(statement.text)
        )
        return [_joined(last.text, previous, clause, statement)] if goes_on else []
    is_goal = last is not None and (last.kind == "goal" or bool(last.recurs_days))
    if last and is_goal and (is_stuck or (says("contrast", quote) and _could_hinder(statement))):
        return [_joined(last.text, previous, clause, statement)]
    # "I'll check their website." is no goal just because the next sentence tells of some trouble.
    is_apart = (
        before.tense == "future" and previous.citation.quote[-1] in ".!" and not says("contrast", quote)
    )
    if last is None and is_stuck and _means_to(before) and before.modal != "would" and not is_apart:
        goal = wording.note(before)
        return [
            Note("goal", goal, previous),
            events.goal_thread(goal, previous),
            _joined(goal, previous, clause, statement),
        ]
    return [_joined(last.text, previous, clause, statement)] if last and is_stuck and leans else []


def _could_hinder(statement: Statement) -> bool:
    is_aim = statement.who == "self" and (
        _means_to(statement) or (is_chatter(statement) and "keep" not in statement.verbs)
    )
    return statement.tense == "present" and not is_aim and not says("allergy", statement.text)


def _means_to(statement: Statement) -> bool:
    intends = statement.tense == "future" or says("intends", statement.action) or statement.modal == "would"
    return (
        intends and statement.who == "self" and not dangles(statement) and bool(topic_words(statement.action))
    )


def _joined(opening: str, previous: Clause, clause: Clause, statement: Statement) -> Note:
    quote = clause.citation.quote
    joiner = (
        " because"
        if says("cause", quote)
        else ", and"
        if quote.lower().startswith(("and", "so"))
        else ", but"
    )
    text = wording.sentence(f"{opening}{joiner} {wording.mid_sentence(statement.text)}")
    return Note("thread", text, clause, [previous.citation, clause.citation], follow_up=True)


def _is_a_town(place: str) -> bool:
    """ "In York", as against "at the dentist" and "in love"."""
    preposition, name, *_ = [*place.split(), ""]
    return preposition == "in" and (name.istitle() or not is_known(name))


def whereabouts(previous: Clause, clause: Clause) -> list[Note]:
    """After "I've moved", "I'm in York now" tells where they live; after "I quit", where they work."""
    statement, before = clause.statement, previous.statement
    if statement is None or before is None or {statement.who, before.who} != {"self"} or statement.negated:
        return []
    place = _NEW_PLACE.match(statement.action)
    if place is None or not (before.tense == "past" or before.former):
        return []
    if statement.tense == "future" or (statement.days and statement.days[0] > clause.said_at.date()):
        return []
    moved = before.verb in ("move", "relocate", "live")
    if moved and (statement.verb != "be" or not _is_a_town(place["place"])):
        return []
    if not moved and not says("left_a_job", before.action):
        return []
    implied = parse(f"I {'live' if moved else 'work'} {place['place']}", clause.said_at.date())
    fact = facts.fact_in(clause, implied) if implied else None
    return [replace(fact, citations=[previous.citation, clause.citation])] if fact else []
