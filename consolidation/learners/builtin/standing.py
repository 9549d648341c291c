"""Whether a note can stand as a fact, away from the talk that it came from.

"Has had the case for a year" is true, and next month nobody could say which case.
"""

from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import CUES, WORDS, says, topic_words
from consolidation.learners.builtin.notes import KINDS, Note
from consolidation.learners.builtin.substance import has_figure, has_name

_REMARK_SALIENCE = 0.2


def standing(notes: list[Note]) -> list[Note]:
    """A fact that cannot stand is left out or, if it has a figure or a name, becomes a remark of its day."""
    kept, doubted = [], set()
    on_the_timeline = {note.clause for note in notes if not (note.is_fact or note.recurs_days)}
    for note in notes:
        statement = note.clause.statement
        if statement is None or not _is_doubtful(note, statement):
            # A goal's follow-up goes with it.
            kept += [] if note.recurs_days and note.text in doubted else [note]
            continue
        doubted.add(note.text)
        if note.clause in on_the_timeline:
            continue
        if has_figure(statement) or has_name(statement) or statement.tense == "past":
            kept.append(Note("moment", note.text, note.clause, note.citations, salience=_REMARK_SALIENCE))
    return kept


def without_loose_end(text: str) -> str:
    """Without the start of a clause that never came, as in "Builds models, and in their spare time"."""
    return CUES["loose_end"].sub("", text).rstrip(" ,") or text


def _is_doubtful(note: Note, statement: Statement) -> bool:
    if not note.is_fact or KINDS[note.kind].always:
        return False
    if says("leans_on_the_talk", note.text) or says("runs_on", note.text):
        return True
    if note.attribute:
        return False
    if note.kind == "goal":
        return not _names_its_aim(statement)
    if note.kind == "life" and statement.who == "theirs":
        says_what = statement.verb == "be" and statement.rest.startswith(("a ", "an "))
        return not (says_what or has_name(statement) or says("worth_describing", statement.subject))
    return note.kind == "life" and says("of_the_moment", note.text)


def _names_its_aim(statement: Statement) -> bool:
    """ "Is trying to improve their technique" does not say at what."""
    about = set(topic_words(statement.rest)) - WORDS["number_words"] - WORDS["units"]
    return any(word not in WORDS["generic_nouns"] | WORDS["aimless"] and word.isalnum() for word in about)
