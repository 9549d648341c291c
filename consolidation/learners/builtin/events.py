"""Which statements belong on the timeline: what is planned, what is still open, and what happened."""

import re
from datetime import date

from consolidation.learners.builtin import wording
from consolidation.learners.builtin.dates import DatePhrase, Days, find_dates
from consolidation.learners.builtin.grammar import Statement, parse, tells_of_the_past
from consolidation.learners.builtin.lexicon import CUES, WORDS, says, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import noun_phrase
from consolidation.learners.builtin.substance import has_detail, has_figure, is_chatter, is_personal

GOAL_RECURS_DAYS = 7
_ROUTINE_REACH = 16
_OCCASION = CUES["occasion"]
_ANNOUNCED = CUES["announced"]
_AWAITED = CUES["awaited"]
_FROM_OUTSIDE = {
    "you": "them",
    "your": "their",
    "our": "the",
    "my": "the",
    "this": "the matter",
    "it": "the matter",
}
_PALS_VIEW = re.compile(r"\b(?:you|your|our|my)\b|\b(?:this|it)(?= (?:to|with|for)\b|$)")
_ARTICLE = re.compile(r"^(?:an?|the|my|our|this|some) ", re.IGNORECASE)
_COMING_UP = re.compile(r"\s*\b(?:coming up|scheduled|booked|planned|happening|lined up)\b", re.IGNORECASE)


def plan_in(clause: Clause, statement: Statement) -> Note | None:
    """Something that is to happen on a day that was named."""
    days = statement.days
    if days is None or not is_ahead(days, clause.said_at.date(), statement) or statement.negated:
        return None
    if (says("routine", statement.text) and statement.tense == "present") or statement.modal in (
        "would",
        "could",
        "can",
    ):
        return None
    text = _plan_text(statement, clause)
    if text is None:
        return None
    promised = statement.who == "self" and (statement.modal == "will" or says("obligation", statement.action))
    return Note("commitment" if promised else "plan", text, clause, days=days, follow_up=True)


def occasion_in(clause: Clause) -> Note | None:
    """A dated occasion named in passing, as in "can you help me prepare for my interview on Friday"."""
    today, statement = clause.said_at.date(), clause.statement
    looks_back = tells_of_the_past(clause.text) or bool(
        statement and (statement.tense == "past" or statement.perfect)
    )
    looks_back = looks_back or says("did_already", clause.text)
    past = looks_back and not says("preparing", clause.text)
    if any(says(cue, clause.text) for cue in ("not_happening", "called_off", "dictating")):
        return None
    for phrase in find_dates(clause.text):
        days = phrase.days(today, past=past)
        if not days or days[1] < today or (past and days[0] <= today) or phrase.preposition == "since":
            continue
        before = _words_before(clause.text, phrase)
        named = _OCCASION.search(before) or _ANNOUNCED.search(before) or _AWAITED.search(before)
        if named and not says("parting", clause.text):
            return Note("plan", title(named["name"]), clause, days=days, follow_up=True)
    return None


def _words_before(text: str, phrase: DatePhrase) -> str:
    """What leads up to the date, with "tomorrow's exam" and "Friday is my exam" turned round."""
    after = re.match(r"'s | is (?=(?:my|our|the) )", text[phrase.end :])
    if after:
        return f"the {_ARTICLE.sub('', noun_phrase(text[phrase.end + after.end() :]))}"
    return text[max(0, phrase.start - 100) : phrase.start]


def is_ahead(days: Days, today: date, statement: Statement) -> bool:
    if days[0] > today:
        return True
    return days[1] >= today and statement.tense != "past" and not statement.perfect


def _plan_text(statement: Statement, clause: Clause) -> str | None:
    is_occasion = bool(WORDS["occasions"] & set(topic_words(statement.text)))
    # "I'm tired today" and "I work late this week" have a date, and are no plans.
    is_now = statement.days is not None and statement.days[0] <= clause.said_at.date()
    is_eventful = is_occasion or not is_now or statement.ongoing or statement.tense == "future"
    if not is_eventful and not says("obligation", statement.action):
        return None
    if statement.who == "self":
        return _own_plan_text(statement, is_occasion=is_occasion)
    if statement.verb == "be" and (not statement.rest or says("where_or_when", statement.rest)):
        is_named = is_occasion or is_personal(statement) or statement.subject.lower().startswith("the ")
        is_named = is_named or (
            not is_now and " " not in statement.rest and bool(topic_words(statement.subject))
        )
        is_person = statement.who == "someone" and "'s" not in statement.subject
        if is_person and statement.rest:
            return wording.note(statement)
        rest = statement.rest or ("due" if says("birth", clause.text) else "")
        return title(f"{statement.subject} {rest}") if is_named else None
    is_theirs = is_occasion or is_personal(statement) or statement.verb in WORDS["arrivals"]
    is_household = statement.subject.lower().removeprefix("the ") in WORDS["people"]
    if statement.who == "thing" and not is_theirs and not is_household:
        return None
    return wording.note(statement)


def _own_plan_text(statement: Statement, *, is_occasion: bool) -> str | None:
    has_object = bool(topic_words(statement.rest))
    if statement.verb == "have" and has_object and not statement.rest.startswith("to "):
        if statement.rest.startswith("no "):
            return None
        return title(statement.rest) if is_occasion or not statement.ongoing else wording.heading(statement)
    if statement.verb == "be":
        is_done_to_them = statement.ongoing and statement.rest.partition(" ")[0].endswith("ed")
        is_somewhere = says("where_or_when", statement.rest)
        return wording.heading(statement) if is_done_to_them or is_somewhere else None
    is_arranged = statement.ongoing or statement.tense == "future"
    meets = statement.verb in ("see", "talk", "ask", "tell") and is_arranged and has_object
    goes = statement.ongoing and not statement.rest and statement.verb not in WORDS["talk_verbs"]
    is_plan = meets or goes or says("considering", statement.action) or not is_chatter(statement)
    return wording.heading(statement) if is_plan else None


def title(phrase: str) -> str:
    return wording.sentence(_ARTICLE.sub("", _COMING_UP.sub("", phrase).strip()))


def thread_in(clause: Clause, statement: Statement) -> Note | None:
    """A blocker, an obstacle, a fault, a hope or a worry: something to ask about next time."""
    if statement.who == "self" and statement.tense != "past" and not statement.negated:
        if says("hope", statement.action):
            is_wish = is_personal(statement) or bool(re.match(r"(?:that )?(?:to|I|we|for)\b", statement.rest))
            is_open = is_wish and not is_chatter(statement)
            return (
                Note("thread", wording.heading(statement), clause, days=statement.days, follow_up=True)
                if is_open
                else None
            )
        if says("worry", statement.action) and len(topic_words(statement.rest)) > 1:
            return Note("thread", wording.heading(statement), clause, follow_up=True, salience=0.55)
    if statement.who == "self" and statement.perfect and says("asked_for_help", statement.action):
        return Note("thread", wording.note(statement), clause, follow_up=True)
    if statement.who == "someone" and says("might_help", statement.text):
        return Note("thread", wording.note(statement), clause, follow_up=True)
    if says("unsettled", statement.text) and (is_personal(statement) or " yet" in statement.text):
        return Note("thread", wording.heading(statement), clause, follow_up=True)
    if says("unarranged", statement.text):
        return Note("thread", wording.heading(statement), clause, follow_up=True)
    if is_stuck(statement) and len(topic_words(statement.text)) > 1:
        return Note("thread", wording.note(statement), clause, follow_up=True)
    return None


def is_stuck(statement: Statement) -> bool:
    if says("fault", statement.text):
        return True
    if statement.who == "self":
        if says("struggle", statement.action) or says("eager", statement.text):
            return False
        if statement.perfect and not says("awaiting", statement.action):
            return statement.ongoing and says("blocker", statement.text)
    is_still_so = statement.tense != "past" or (statement.perfect and statement.negated)
    if not is_still_so and statement.verb not in ("say", "tell"):
        return False
    return says("blocker", statement.text) or (
        says("obstacle", statement.text) and statement.modal in ("", "can")
    )


def intention_in(clause: Clause, statement: Statement) -> list[Note]:
    """What they mean to do, with no day named."""
    action = statement.action
    if statement.who != "self" or says("terms", action):
        return []
    if (
        says("decision", action)
        and (statement.tense != "present" or statement.ongoing)
        and topic_words(statement.rest)
    ):
        undecided = statement.negated or (
            statement.hedged and statement.tense == "future" and not has_detail(statement)
        )
        return (
            [] if undecided else [Note("decision", wording.heading(statement), clause, days=statement.days)]
        )
    means_to = statement.tense == "future" or says("intends", action)
    if (
        means_to
        and says("routine", " ".join(statement.rest.split()[:_ROUTINE_REACH]))
        and not says("vague", action)
        and not action.startswith("go ahead")
    ):
        text = wording.note(statement)
        goal = [] if statement.hedged else [Note("goal", text, clause)]
        return [*goal, goal_thread(text, clause)]
    if statement.negated:
        return []
    if statement.verb == "plan" and statement.ongoing and not is_chatter(statement):
        return [Note("plan", wording.heading(statement), clause, salience=0.45)]
    is_concrete = says("big_step", statement.rest) or has_detail(statement) or is_personal(statement)
    if says("considering", action) and statement.ongoing and is_concrete and not says("seeking", action):
        return [Note("plan", wording.heading(statement), clause, salience=0.4)]
    if statement.tense == "future" and not statement.hedged and not is_chatter(statement):
        if statement.verb not in WORDS["polite_verbs"] and "definitely" not in statement.verbs:
            return [Note("commitment", wording.heading(statement), clause, follow_up=True, salience=0.5)]
    elif (
        says("obligation", action)
        and statement.tense == "present"
        and not is_chatter(statement)
        and (has_detail(statement) or is_personal(statement))
    ):
        return [Note("commitment", wording.note(statement), clause, salience=0.4)]
    return []


def goal_thread(text: str, clause: Clause) -> Note:
    return Note("thread", text, clause, follow_up=True, recurs_days=GOAL_RECURS_DAYS, salience=0.6)


def happening_in(clause: Clause, statement: Statement) -> Note | None:
    """Something that has happened, or has stopped being so."""
    text = wording.note(statement)
    if statement.former and statement.who in ("self", "someone"):
        return Note("change", text, clause, subject=statement.person, days=statement.days, ends=True)
    if statement.hedged or statement.modal:
        return None
    if statement.tense != "past":
        return Note("moment", text, clause, salience=0.25) if _is_going_on(statement) else None
    kind = _kind_of_happening(clause, statement)
    if kind is None:
        return None
    ends = kind == "change" and (says("ending", statement.action) or says("life_event", statement.text))
    # In "I was preparing for Thursday's call", the day is the call's.
    days = statement.days if statement.days and statement.days[0] <= clause.said_at.date() else None
    return Note(kind, text, clause, subject=statement.person, days=days, ends=ends)


def _is_going_on(statement: Statement) -> bool:
    """What they have been up to, or a figure of theirs, where that makes no lasting fact."""
    if statement.who == "theirs":
        return (statement.perfect or statement.ongoing or has_detail(statement)) and bool(
            topic_words(statement.rest)
        )
    if statement.who != "self" or statement.tense != "present":
        return False
    if says("task", statement.action) and not is_chatter(statement):
        return True
    if statement.verb == "be" and says("vague", statement.action):
        return False
    if has_figure(statement) and not says("seeking", statement.action) and not statement.ongoing:
        return statement.verb not in WORDS["talk_verbs"] or statement.verb == "remember"
    return (
        (statement.perfect or has_detail(statement))
        and not is_chatter(statement)
        and not says("vague", statement.action)
    )


def _kind_of_happening(clause: Clause, statement: Statement) -> str | None:
    action = statement.action
    if statement.who == "someone" and says("life_event", statement.text):
        return "change"
    if statement.who in ("self", "someone"):
        if is_chatter(statement) or (statement.ongoing and not has_detail(statement)):
            return None
        if statement.negated:
            return (
                "moment"
                if has_detail(statement) or is_personal(statement) or "never" in statement.verbs
                else None
            )
        if says("ending", action) or says("beginning", action):
            return "change"
        return "milestone" if says("milestone", action) else "moment"
    if statement.who == "theirs" and not clause.referred:
        return "moment" if topic_words(statement.rest) or statement.verb != "be" else None
    if WORDS["occasions"] & set(topic_words(statement.subject)) and says("verdict", statement.text):
        return "moment"
    concerns_them = clause.referred or re.search(r"\b(?:I|me|my|we|our)\b", statement.text)
    return (
        "moment"
        if concerns_them
        and (statement.days or has_figure(statement) or (not clause.referred and has_detail(statement)))
        else None
    )


def promise_in(clause: Clause) -> Note | None:
    """Something that the PAL said it would do after the conversation."""
    if clause.asks or not says("promised_act", clause.text) or says("unreal", clause.text):
        return None
    for part in re.split(r",? (?:and|so|but) (?=I )|, (?=I )", clause.text):
        statement = parse(part, clause.said_at.date()) if " if " not in part else None
        if statement is None or statement.negated or not (statement.days or topic_words(statement.rest)):
            continue
        if says("promise", statement.text) and says("promised_act", statement.text):
            action = _PALS_VIEW.sub(lambda match: _FROM_OUTSIDE[match[0]], statement.action)
            return Note(
                "commitment", wording.sentence(f"will {action}"), clause, days=statement.days, follow_up=True
            )
    return None
