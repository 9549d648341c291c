"""Going through the person's clauses and noting what each one tells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.learners.builtin import events, facts, mentions, wording
from consolidation.learners.builtin.grammar import Statement, parse
from consolidation.learners.builtin.lexicon import WORDS, rewrites, says, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.pairs import hindrance, whereabouts
from consolidation.learners.builtin.references import dangles

_RECENT_DAYS = 10 * 365
_SEASON_DAYS = 92
_AFTERWARDS = re.compile(r"\b(?:after|afterwards?)$")


def notes_in(clauses: Sequence[Clause]) -> list[Note]:
    notes: list[Note] = []
    previous: Clause | None = None
    found: list[Note] = []
    for clause in clauses:
        if previous and previous.citation.position != clause.citation.position:
            previous, found = None, []
        last = found[-1] if found else None
        found = [] if clause.unreal else _notes_after(previous, last, clause)
        if (
            last
            and last.kind in ("thread", found[0].kind if found else "")
            and not last.is_fact
            and not last.recurs_days
            and any(last.clause.citation in note.citations for note in found)
        ):
            notes.pop()
        notes += found
        previous = clause
    return notes


def _notes_after(previous: Clause | None, last: Note | None, clause: Clause) -> list[Note]:
    """`last` is the last note of the previous clause of the turn."""
    if previous and (joint := hindrance(previous, last, clause) or whereabouts(previous, clause)):
        return joint
    if previous and (plan := mentions.plan_for_the_day(previous, clause)):
        return [plan]
    if mentions.is_jumbled(clause) and (plan := mentions.plan_in_passing(clause)):
        return [plan]
    if plans := mentions.plans_in_a_list(clause):
        return plans
    found = _notes_of(clause, clause.statement, last) if clause.statement else []
    if any(note.days for note in found):
        return found
    if occasion := events.occasion_in(clause):
        return [occasion, *(note for note in found if note.is_fact)]
    is_told = any(note.is_fact or note.follow_up for note in found)
    return [plan] if not is_told and (plan := mentions.plan_in_passing(clause)) else found


def _notes_of(clause: Clause, statement: Statement, last: Note | None) -> list[Note]:
    if statement.subject.lower() == "there" and says("lacking", statement.text):
        return [Note("limit", wording.note(statement), clause)]
    if statement.former and statement.who == "self" and statement.verb == "work" and dangles(statement):
        return [Note("change", "Left their job", clause, ends=True, only_ends=True)]
    if statement.tense == "past" and not statement.perfect and {"almost", "nearly"} & set(statement.verbs):
        return []
    if says("invented", statement.subject):
        return []
    if says("hinges", statement.text):
        return [Note("thread", wording.note(statement), clause, follow_up=True)]
    if dangles(statement):
        return list(filter(None, [facts.struggle_with_the_lesson(clause, statement)]))
    if state := facts.passing_state(clause, statement):
        return [state]
    if thread := events.thread_in(clause, statement):
        return [_tied_to(last, thread), *filter(None, [events.occasion_in(clause)])]
    if not _outlasts_its_date(statement) and (plan := events.plan_in(clause, statement)):
        return [plan]
    if intended := events.intention_in(clause, statement):
        return intended
    is_dislike = statement.negated and says("liking", statement.action)
    if (is_dislike or not statement.former) and (fact := facts.fact_in(clause, statement)):
        return _with_follow_up(fact, clause, statement)
    if plan := events.plan_in(clause, statement):
        return [plan]
    happened = events.happening_in(clause, statement)
    return [happened, *_consequences(clause, statement)] if happened else []


def _outlasts_its_date(statement: Statement) -> bool:
    """A birthday comes round again, and a goal is more than its deadline."""
    if statement.who == "self":
        return says("ongoing_goal", statement.action) or says("goal", statement.action)
    about = set(statement.subject.lower().split())
    return bool(about & WORDS["aims"] or ("birthday" in about and statement.date_words))


def _with_follow_up(fact: Note, clause: Clause, statement: Statement) -> list[Note]:
    today = clause.said_at.date()
    if fact.kind == "goal":
        pursuit = [events.goal_thread(fact.text, clause)] if says("pursued", statement.text) else []
        days = statement.days
        # "Next year" is too loose to be asked about on a day.
        if days and days[0] > today and (days[1] - days[0]).days <= _SEASON_DAYS:
            plan = events.occasion_in(clause) or Note(
                "plan", fact.text, clause, days=statement.days, follow_up=True
            )
            return [fact, plan, *pursuit]
        return [fact, *pursuit]
    if statement.days and statement.negated and WORDS["occasions"] & set(topic_words(statement.rest)):
        return []
    if statement.days and not statement.date_words and fact.kind in ("life", "limit", "person"):
        # "I'm working from home this week" holds for that long.
        fact.lasts_days = max((statement.days[1] - today).days, 0) + 7
    return [fact]


def _tied_to(last: Note | None, thread: Note) -> Note:
    """ "I hope my sister can stay after" is about the plan just mentioned, and is open until then."""
    if last and last.kind == "plan" and len(last.text.split()) <= 3 and _AFTERWARDS.search(thread.text):
        thread.text = _AFTERWARDS.sub("", thread.text) + f"after the {last.text[0].lower()}{last.text[1:]}"
        thread.days = last.days
    return thread


def _consequences(clause: Clause, statement: Statement) -> Iterator[Note]:
    """What a change leaves true: whoever moved to York lives there."""
    is_ahead = statement.tense == "future" or (statement.ongoing and not statement.perfect)
    if is_ahead or statement.negated or statement.former or statement.who not in ("self", "someone"):
        return
    today = clause.said_at.date()
    is_recent = statement.days is None or (today - statement.days[1]).days < _RECENT_DAYS
    for template, parts in rewrites("consequences", statement.action):
        implied = parse(template.format_map(parts), today)
        if implied and statement.who == "someone":
            verbs = tuple(wording.conjugated(list(implied.verbs), past=False))
            implied = replace(implied, who="someone", subject=statement.subject, verbs=verbs)
        if implied and is_recent and (fact := facts.fact_in(clause, implied)):
            yield fact
            return
    if (
        statement.days
        and says("lasting", statement.action)
        and (fact := facts.fact_in(clause, replace(statement, days=None)))
    ):
        yield fact
