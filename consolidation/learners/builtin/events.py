"""Which statements belong on the timeline: what is planned, what is still open, and what happened."""

import re
from datetime import date

from consolidation.learners.builtin import wording
from consolidation.learners.builtin.dates import DatePhrase, Days, find_dates, without_dates
from consolidation.learners.builtin.grammar import Statement, parse
from consolidation.learners.builtin.lexicon import LISTS, WORDS, key, says, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import dangles, noun_phrase
from consolidation.learners.builtin.substance import has_detail, has_figure, is_chatter, is_personal

GOAL_RECURS_DAYS = 7
_OCCASION = LISTS.compile(
    r"(?:my|our|an?|the) (?P<name>(?:(?!(?:<prepositions>|<determiners>|<auxiliaries>|and)\b)[\w'-]+ ){0,3}<occasions>"
    r"(?: (?:with|at|in|to) (?:(?:my|the) )?[\w'-]+(?: (?-i:[A-Z])\w+)?)?)(?: (?:that )?I have| that is| coming up| is| due)*\s*$"
)
_ARTICLE = re.compile(r"^(?:an?|the|my|our|this|some) ", re.IGNORECASE)
_COMING_UP = re.compile(r"\s*\b(?:coming up|scheduled|booked|planned|happening|lined up)\b", re.IGNORECASE)


def plan_in(clause: Clause, statement: Statement) -> Note | None:
    """Something that is to happen on a day that was named."""
    days = statement.days
    if days is None or not is_ahead(days, clause.said_at.date(), statement) or statement.negated:
        return None
    if (
        says("routine", statement.text)
        and statement.tense == "present"
        or statement.modal in ("would", "could", "can")
    ):
        return None
    text = _plan_text(statement, clause)
    if text is None:
        return None
    promised = statement.who == "self" and (statement.modal == "will" or says("obligation", statement.action))
    return Note("commitment" if promised else "plan", text, clause, days=days, follow_up=True)


def occasion_in(clause: Clause) -> Note | None:
    """A dated occasion that is only named in passing: "can you help me prepare for my interview on Friday"."""
    today = clause.said_at.date()
    past = (
        clause.statement is not None
        and clause.statement.tense == "past"
        and not says("preparing", clause.text)
    )
    for phrase in find_dates(clause.text):
        days = phrase.days(today, past=past)
        named = _OCCASION.search(_words_before(clause.text, phrase))
        if (
            named
            and days
            and days[1] >= today
            and not (past and days[0] <= today)
            and phrase.preposition != "since"
        ):
            return Note("plan", wording.sentence(named["name"]), clause, days=days, follow_up=True)
    return None


def _words_before(text: str, phrase: DatePhrase) -> str:
    if text[phrase.end :].startswith("'s "):
        return f"the {noun_phrase(text[phrase.end + 3 :])}"
    return text[max(0, phrase.start - 100) : phrase.start]


def is_ahead(days: Days, today: date, statement: Statement) -> bool:
    if days[0] > today:
        return True
    return days[1] >= today and statement.tense != "past" and not statement.perfect


def _plan_text(statement: Statement, clause: Clause) -> str | None:
    is_occasion = bool(WORDS["occasions"] & set(topic_words(statement.text)))
    under_way = statement.days is not None and statement.days[0] <= clause.said_at.date()
    if statement.who != "self":
        if (
            statement.who == "thing"
            and not is_occasion
            and statement.verb not in ("come", "arrive", "start", "open")
        ):
            return None
        if statement.verb == "be" and (
            not statement.rest or statement.rest.startswith(("at ", "in ", "scheduled", "booked"))
        ):
            return _title(f"{statement.subject} {statement.rest}")
        return None if under_way and not is_occasion and not statement.ongoing else wording.note(statement)
    if statement.verb == "have" and not statement.rest.startswith("to ") and topic_words(statement.rest):
        return _title(statement.rest) if is_occasion or not under_way else None
    if (
        says("considering", statement.action)
        or statement.verb in ("see", "talk", "ask", "tell")
        and (statement.ongoing or statement.tense == "future")
        and topic_words(statement.rest)
    ):
        return wording.heading(statement)
    if is_chatter(statement) and not (
        statement.ongoing and not statement.rest and statement.verb not in WORDS["talk_verbs"]
    ):
        return None
    if statement.verb == "be" and not statement.rest.startswith(("off ", "in ", "at ", "away", "on ", "due")):
        return None
    if (
        under_way
        and statement.tense == "present"
        and not (statement.ongoing or is_occasion or says("obligation", statement.action))
    ):
        return None
    return wording.heading(statement)


def _title(phrase: str) -> str:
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
    if is_stuck(statement) and len(topic_words(statement.text)) > 1:
        return Note("thread", wording.note(statement), clause, follow_up=True)
    return None


def is_stuck(statement: Statement) -> bool:
    if statement.who == "self" and (
        says("idiom_of_cannot", statement.action)
        and statement.negated
        or says("struggle", statement.action)
        and not says("fault", statement.text)
    ):
        return False
    if says("fault", statement.text):
        return True
    if (
        statement.tense == "past"
        and not (statement.perfect and statement.negated)
        and statement.verb not in ("say", "tell")
    ):
        return False
    return says("blocker", statement.text) or (says("obstacle", statement.text) and not statement.modal)


def intention_in(clause: Clause, statement: Statement) -> list[Note]:
    """What they mean to do, with no day named."""
    if statement.who != "self":
        return []
    action = statement.action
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
    if means_to and says("routine", statement.rest):
        text = wording.note(statement)
        return [Note("goal", text, clause), goal_thread(text, clause)]
    if statement.negated:
        return []
    if statement.verb == "plan" and statement.ongoing and not is_chatter(statement):
        return [Note("plan", wording.heading(statement), clause, salience=0.45)]
    if says("considering", action) and statement.ongoing and says("big_step", statement.rest):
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
    if statement.tense != "past" or statement.hedged or statement.modal:
        return None
    kind = _kind_of_happening(clause, statement)
    if kind is None:
        return None
    ends = kind == "change" and (says("ending", statement.action) or says("life_event", statement.text))
    return Note(kind, text, clause, subject=statement.person, days=statement.days, ends=ends)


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
    concerns_them = clause.referred or re.search(r"\b(?:I|me|my|we|our)\b", statement.text)
    return (
        "moment"
        if concerns_them
        and (statement.days or has_figure(statement) or not clause.referred and has_detail(statement))
        else None
    )


def promise_in(clause: Clause) -> Note | None:
    """Something that the PAL said it would do after the conversation."""
    for part in re.split(r",? (?:and|so|but) (?=I )|, (?=I )", clause.text):
        today = clause.said_at.date()
        undated = without_dates(part, find_dates(part), today)
        if (
            clause.asks
            or says("unreal", clause.text)
            or not says("promise", undated)
            or not says("promised_act", undated)
            or " if " in part
        ):
            continue
        statement = parse(part, today)
        if statement and topic_words(statement.rest) and not statement.negated:
            action = re.sub(r"\byour\b", "their", re.sub(r"\byou\b", "them", statement.action))
            if key(statement.rest.split()[0]) in ("it", "that", "this") and dangles(statement):
                continue
            return Note(
                "commitment", wording.sentence(f"will {action}"), clause, days=statement.days, follow_up=True
            )
    return None
