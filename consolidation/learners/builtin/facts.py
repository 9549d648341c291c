"""Which statements are facts about the person or their life, and of what kind."""

import re
from itertools import takewhile

from consolidation.learners.builtin import wording
from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import (
    LISTS,
    WORDS,
    is_known,
    says,
    topic_words,
    word_classes,
)
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.references import noun_phrase
from consolidation.learners.builtin.substance import has_detail, is_chatter, is_specific
from memory.language.conflicts import read_claim

_PASSING_DAYS = {"ailment": 10, "mood": 4, "away": 14, "injury": 42}
_LATELY_DAYS = 90
_LONGEST_FACT = 170
_NAMING = ("name", "nickname", "pronouns")
_IDENTIFYING = (
    "age",
    "home",
    "hometown",
    "employer",
    "occupation",
    "school",
    "school year",
    "relationship",
    "first language",
    "birthday",
)
_HAS_PEOPLE = LISTS.compile(
    r"^(?:have|live with|adopt) (?:[\w-]+ ){0,3}<people>(?=$|,| (?:who|that|called|named|and|at|in|aged)\b)"
)
_SPEAKS = re.compile(r"speak \w+|be (?:fluent|bilingual|retired|unemployed)|read at")


def fact_in(clause: Clause, statement: Statement) -> Note | None:
    if statement.who == "self":
        return _about_the_person(clause, statement)
    if statement.tense != "present" or statement.modal not in ("", "can") or statement.hedged:
        return None
    if statement.who == "someone":
        return _about_someone_else(clause, statement)
    if says("reaction", statement.text):
        return Note("safety", wording.note(statement), clause)
    if says("hard_thing", statement.text):
        return Note("struggle", wording.note(statement), clause)
    return _about_something_of_theirs(clause, statement) if statement.who == "theirs" else None


def passing_state(clause: Clause, statement: Statement) -> Note | None:
    if (
        statement.who not in ("self", "someone")
        or statement.negated
        or statement.tense == "future"
        or statement.modal
    ):
        return None
    today = clause.said_at.date()
    for cue, usual_days in _PASSING_DAYS.items():
        is_over = statement.tense == "past" and (
            statement.verb in ("be", "have", "feel") and not statement.perfect
        )
        if not says(cue, statement.action) or is_over:
            continue
        if statement.days and not -14 < (statement.days[0] - today).days <= (0 if cue == "away" else 7):
            return None
        lasts = max(usual_days, (statement.days[1] - today).days + 1) if statement.days else usual_days
        chronic = cue == "injury" and bool(re.search(r"\b(?:bad|dodgy)\b", statement.rest))
        kind = "limit" if cue == "injury" else "state"
        return Note(
            kind,
            wording.note(statement),
            clause,
            subject=statement.person,
            lasts_days=None if chronic else lasts,
        )
    return None


def struggle_with_the_lesson(clause: Clause, statement: Statement) -> Note | None:
    """ "I still get lost when you flip it" is understood once the lesson's topic stands beside it."""
    if (
        not clause.lesson
        or statement.who != "self"
        or statement.tense != "present"
        or not _is_struggle(statement)
    ):
        return None
    return Note("struggle", f"{wording.note(statement)} ({clause.lesson})", clause)


def _about_the_person(clause: Clause, statement: Statement) -> Note | None:
    if name := _introduction(statement, greets=says("introducing", clause.citation.quote)):
        return Note("name", f"Name is {name}", clause, attribute="name")
    text = wording.note(statement, dated=True)
    attribute = read_claim(text).attribute
    kind = _kind(statement, attribute)
    if kind is None or (len(text) > _LONGEST_FACT and kind in ("life", "goal", "liking")):
        return None
    if attribute == "age" and "old" not in text:
        text += " years old"
    return Note(kind, text, clause, attribute=attribute)


def _introduction(statement: Statement, *, greets: bool) -> str:
    """The name in "I'm Priya", known by its capital or by a greeting, and never by its rarity alone."""
    if statement.subject != "I" or statement.verbs != ("am",):
        return ""
    words = noun_phrase(statement.rest).split()
    if not 1 <= len(words) <= 2 or not all(word.isalpha() for word in words):
        return ""
    if any(says("no_name", word) for word in words) or says("allergy", statement.rest):
        return ""
    if says("like_an_adjective", words[0]) and is_known(words[0].lower()):
        return ""
    is_plain = not word_classes(words[0]) & {"ADJ", "ADV"} and not says("like_an_adjective", words[0])
    is_rare = len(words) == 1 or not any(map(is_known, words))
    is_name = all(word.istitle() for word in words) or (
        greets and is_plain and is_rare and bool(topic_words(words[0]))
    )
    return " ".join(words).title() if is_name else ""


def _kind(statement: Statement, attribute: str) -> str | None:
    action = statement.action
    if action == "be allergic":
        return None
    if statement.modal in ("might", "may") and (says("allergy", action) or action == "be pregnant"):
        return "safety"
    if statement.tense == "future" or statement.modal not in ("", "can", "would", "must"):
        return None
    if statement.tense == "past":
        return _lasting_kind(statement, attribute)
    if says("terms", action):
        return "limit"
    if says("job_search", action) and not statement.negated:
        return "goal"
    if statement.modal == "would":
        return (
            "goal"
            if says("life_goal", action) and not says("seeking", action) and not is_chatter(statement)
            else None
        )
    if (says("allergy", action) and statement.verb in ("be", "have", "carry", "suffer", "get")) or says(
        "health", action
    ):
        return "limit" if statement.negated else "safety"
    if attribute in _NAMING:
        return "name"
    if attribute in _IDENTIFYING or _SPEAKS.match(action):
        return "identity"
    if attribute == "diet":
        return "limit"
    if says("learns_by", action):
        return "rule"
    if _is_struggle(statement):
        return (
            "struggle"
            if topic_words(
                " ".join(
                    statement.rest.split()[
                        statement.verb in ("get", "have", "be") and not statement.negated :
                    ]
                )
            )
            else None
        )
    if is_chatter(statement) or says("vague", action):
        return None
    kind = _everyday_kind(statement)
    is_plain_enough = kind in ("liking", "person") or says("limit", action) or statement.modal == "can"
    return kind if is_plain_enough or is_specific(statement) else None


def _is_struggle(statement: Statement) -> bool:
    if says("recurring_lapse", " ".join([*statement.verbs, statement.rest])):
        return True
    if not statement.negated:
        return says("struggle", statement.action)
    if "still" in (*statement.verbs, *statement.rest.split()[:1]) and says("unsure_of", statement.rest):
        return True
    # "I don't get paid until June" is no failure to understand.
    is_grasping = (
        statement.verb != "get"
        or statement.rest.startswith("my head")
        or (not statement.ongoing and says("grasping", f"{statement.verbs[0]} {statement.rest}"))
    )
    return (
        says("not_grasped", statement.action)
        and is_grasping
        and not says("puzzled_at_others", statement.rest)
    )


def _lasting_kind(statement: Statement, attribute: str) -> str | None:
    """Some things that happened stay true of a person: where they grew up, what they joined."""
    if statement.verb in WORDS["talk_verbs"]:
        return None
    if says("allergy", statement.action) or (statement.verb == "diagnose" and not statement.negated):
        return "safety" if not statement.negated and (statement.perfect or statement.verb != "be") else None
    if attribute == "hometown" or statement.verb == "bear":
        return "identity"
    if (
        statement.perfect
        and statement.verb in ("live", "work", "teach", "play", "own", "have")
        and says("lasted", statement.rest)
    ):
        return "life"
    if statement.perfect and "always" in statement.verbs and says("liking", statement.action):
        return None if is_chatter(statement) else "liking"
    if (
        says("lasting", statement.action)
        and not statement.negated
        and not statement.former
        and not statement.days
        and not is_chatter(statement)
    ):
        return "person" if _HAS_PEOPLE.match(statement.action) else "life"
    return None


def _everyday_kind(statement: Statement) -> str | None:
    action = statement.action
    if says("liking", action) or (statement.negated and says("cannot_bear", action)):
        is_reaction = statement.rest.lower().startswith(
            ("how ", "that ", "the way", "the fact", "what ")
        ) or (statement.rest.lower().startswith("the ") and not statement.negated)
        return None if is_reaction else "liking"
    if statement.modal == "can":
        if statement.negated:
            return None if says("idiom_of_cannot", action) else "limit"
        return (
            "limit"
            if "only" in statement.verbs or (statement.verb == "start" and statement.date_words)
            else "life"
            if statement.verb in WORDS["skills"]
            else None
        )
    if says("limit", action) or (
        statement.verb in ("have", "own", "eat", "drink", "drive")
        and (statement.negated or "only" in statement.verbs)
    ):
        return "limit"
    if statement.hedged:
        return None
    if says("goal", action) or (statement.ongoing and says("ongoing_goal", action)):
        return None if statement.negated or says("errand", action) or says("task", action) else "goal"
    if _HAS_PEOPLE.match(action):
        return "person"
    return "life" if _is_way_of_life(statement) else None


def _is_way_of_life(statement: Statement) -> bool:
    """A habit, a belonging or a circumstance, as against what they happen to be doing lately."""
    verb, rest = statement.verb, statement.rest
    if (
        says("loose_amount", statement.action)
        or verb in WORDS["fleeting_verbs"]
        or ("of" in statement.verbs and not has_detail(statement))
        or (verb == "have" and rest.startswith("to "))
    ):
        return False
    if verb == "be":
        if statement.who == "self" and rest.isalpha() and rest.islower() and not _is_a_trait(rest):
            return False
        return says("describes", rest) and not statement.perfect and not says("somewhere", rest)
    if statement.ongoing:
        is_tool = verb == "use" and (has_detail(statement) or not statement.perfect)
        return is_tool or verb in WORDS["pursuits"] or (says("routine", rest) and verb not in ("have", "be"))
    if verb in WORDS["ways_of_life"] or verb in WORDS["complete_verbs"]:
        return True
    is_usual = says("routine", rest) or bool({"usually", "always", "never", "often"} & set(statement.verbs))
    # "I breed alpacas" needs no list of verbs: a bare plural makes it a habit.
    return is_usual or (not statement.negated and says("bare_plural", rest))


def _is_a_trait(word: str) -> bool:
    """An unknown word, as in "im dave", may as well be a name."""
    return is_known(word) or says("no_name", word) or says("like_an_adjective", word)


def _about_someone_else(clause: Clause, statement: Statement) -> Note | None:
    is_empty = not topic_words(statement.rest) and statement.verb in ("be", "have", "do", "get")
    is_passing = statement.verb in WORDS["talk_verbs"] | {
        "need",
        "want",
        "give",
    } and not statement.rest.startswith(("after", "for"))
    if is_empty or is_passing or (statement.verb == "be" and is_chatter(statement)):
        return None
    text = wording.note(statement, dated=True)
    note = Note("person", text, clause, subject=statement.person, attribute=read_claim(text).attribute)
    if says("allergy", statement.action):
        note.salience = 0.85
    if statement.ongoing and not says("lasted", statement.rest):
        note.lasts_days = _LATELY_DAYS
    return note


def _about_something_of_theirs(clause: Clause, statement: Statement) -> Note | None:
    subject = statement.subject.lower().split()
    text = wording.note(statement, dated=True)
    if says("painful", statement.action):
        return Note("limit", text, clause, lasts_days=_PASSING_DAYS["away"])
    attribute = read_claim(text).attribute
    is_talk = subject[-1] in WORDS["talk_nouns"] | WORDS["empty_words"] - {"time", "best"}
    if is_talk or not (topic_words(statement.rest) or statement.date_words or attribute):
        return None
    kind = _kind_of_theirs(set(subject), attribute, statement)
    if kind == "liking" and says("somewhat", statement.rest):
        return None
    if kind == "life" and not attribute and not _says_what_it_is(statement, referred=clause.referred):
        return None
    return Note(kind, _up_to_the_name(text) if attribute == "name" else text, clause, attribute=attribute)


def _up_to_the_name(text: str) -> str:
    """Unpunctuated speech runs on after a name: "my name is emily nice to meet you"."""
    opening, _, rest = text.partition(" is ")
    first, *others = rest.replace(",", " , ").split() or [""]
    names = takewhile(
        lambda word: word.replace("-", "").isalpha() and (word.istitle() or not is_known(word)), others[:2]
    )
    return f"{opening} is {' '.join(word[:1].upper() + word[1:] for word in (first, *names))}"


def _says_what_it_is(statement: Statement, *, referred: bool) -> bool:
    """Whether it is like "My flat is on the third floor", and not like "My routine is pretty simple"."""
    subject = statement.subject.lower().split()
    if (
        statement.ongoing
        or statement.perfect
        or len(subject) > 5
        or subject[-1]
        in WORDS["generic_nouns"] - {"plan", "number", "type", "order", "level", "version", "system"}
    ):
        return False
    if statement.verb in WORDS["talk_verbs"]:
        return False
    if statement.verb == "be" and not referred and is_specific(statement):
        return not says("somewhat", statement.rest) and (
            says("describes", statement.rest) or has_detail(statement)
        )
    return has_detail(statement) or (statement.verb == "have" and not referred and is_specific(statement))


def _kind_of_theirs(subject: set[str], attribute: str, statement: Statement) -> str:
    if attribute in _NAMING:
        return "name"
    if attribute in _IDENTIFYING:
        return "identity"
    if says("allergy", statement.text):
        return "safety"
    if WORDS["aims"] & subject:
        return "goal"
    if {"favourite", "favorite"} & subject:
        return "liking"
    return "limit" if {"budget", "notice", "availability"} & subject else "life"
