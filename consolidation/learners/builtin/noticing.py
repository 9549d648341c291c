"""Going through the person's clauses and noting what each one tells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.learners.builtin import events, facts, wording
from consolidation.learners.builtin.grammar import Statement, parse
from consolidation.learners.builtin.lexicon import rewrites, says
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import dangles

_AFTERWARDS = re.compile(r"\b(?:after|afterwards?)$")


def notes_in(clauses: Sequence[Clause]) -> list[Note]:
    notes: list[Note] = []
    for clause in clauses:
        if clause.unreal:
            continue
        last = notes[-1] if notes and notes[-1].clause.citation.position == clause.citation.position else None
        statement = clause.statement
        found = _notes_of(clause, statement, last) if statement else []
        if not any(note.days for note in found) and (occasion := events.occasion_in(clause)):
            found = [occasion, *(note for note in found if note.is_fact)]
        notes += found
    return notes


def _notes_of(clause: Clause, statement: Statement, last: Note | None) -> list[Note]:
    if dangles(statement):
        return _obstacle_to(last, clause, statement)
    if state := facts.passing_state(clause, statement):
        return [state]
    is_birthday = statement.subject.lower().endswith("birthday") and bool(statement.date_words)
    if thread := events.thread_in(clause, statement):
        return [_tied_to(last, thread), *filter(None, [events.occasion_in(clause)])]
    is_goal = statement.who == "self" and (
        says("ongoing_goal", statement.action) or says("goal", statement.action)
    )
    if not is_birthday and not is_goal and (plan := events.plan_in(clause, statement)):
        return [plan]
    if intended := events.intention_in(clause, statement):
        return intended
    if not statement.former and (fact := facts.fact_in(clause, statement)):
        return _with_follow_up(fact, clause, statement)
    if happened := events.happening_in(clause, statement):
        return [happened, *_consequences(clause, statement)]
    return list(filter(None, [events.plan_in(clause, statement)]))


def _with_follow_up(fact: Note, clause: Clause, statement: Statement) -> list[Note]:
    today = clause.said_at.date()
    if fact.kind == "goal":
        dated = statement.days and statement.days[0] > today
        if dated:
            plan = events.occasion_in(clause) or Note(
                "plan", fact.text, clause, days=statement.days, follow_up=True
            )
            return [fact, plan]
        return [fact, events.goal_thread(fact.text, clause)] if says("pursued", statement.text) else [fact]
    if statement.days and not statement.date_words and fact.kind in ("life", "limit", "person"):
        # "I'm working from home this week" holds for that long.
        fact.lasts_days = max((statement.days[1] - today).days, 0) + 7
    return [fact]


def _obstacle_to(last: Note | None, clause: Clause, statement: Statement) -> list[Note]:
    """ "…but meetings keep landing on that slot" means something only beside what it gets in the way of."""
    if last is None or not events.is_stuck(statement) or statement.subject.lower() == "you":
        return []
    obstacle = statement.text if statement.who == "self" else statement.text[0].lower() + statement.text[1:]
    text = wording.sentence(f"{last.text}, but {obstacle}")
    return [Note("thread", text, clause, [last.clause.citation, clause.citation], follow_up=True)]


def _tied_to(last: Note | None, thread: Note) -> Note:
    """ "I hope my sister can stay after" is about the plan just mentioned, and is open until then."""
    if last and last.kind == "plan" and len(last.text.split()) <= 3 and _AFTERWARDS.search(thread.text):
        thread.text = _AFTERWARDS.sub("", thread.text) + f"after the {last.text[0].lower()}{last.text[1:]}"
        thread.days = last.days
    return thread


def _consequences(clause: Clause, statement: Statement) -> Iterator[Note]:
    if statement.negated or statement.who not in ("self", "someone"):
        return
    is_recent = statement.days is None or (clause.said_at.date() - statement.days[1]).days < 400
    for template, parts in rewrites("consequences", statement.action):
        text = template.format_map(parts)
        implied = parse(text, clause.said_at.date())
        if implied and is_recent and statement.who == "self" and (fact := facts.fact_in(clause, implied)):
            yield fact
            return
    if (
        statement.days
        and says("lasting", statement.action)
        and (fact := facts.fact_in(clause, replace(statement, days=None)))
    ):
        yield fact
