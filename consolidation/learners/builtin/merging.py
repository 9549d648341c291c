"""Setting the notes of one conversation against each other."""

from collections.abc import Iterable

from consolidation.learners.builtin.comparing import Index, ends, restates, same_subject
from consolidation.learners.builtin.followups import same_matter
from consolidation.learners.builtin.lexicon import says
from consolidation.learners.builtin.notes import Note
from memory.language.conflicts import Claim, conflict, read_claim


def merged(notes: Iterable[Note]) -> list[Note]:
    """One note for each thing said in a conversation, where what was said later wins."""
    kept: list[Note] = []
    dropped: set[int] = set()
    index: Index[tuple[Note, Claim]] = Index()
    for note in notes:
        claim = read_claim(note.text)
        is_new = True
        for earlier, earlier_claim in index.near(note.text, note.attribute):
            if id(earlier) in dropped or not same_subject(note.subject, earlier.subject):
                continue
            if _repeats(note, claim, earlier, earlier_claim):
                earlier.cite(note.citations)
                earlier.days = note.days or earlier.days
                is_new = False
                break
            if _overrules(note, claim, earlier, earlier_claim):
                dropped.add(id(earlier))
            elif _repeats(earlier, earlier_claim, note, claim):
                note.cite(earlier.citations)
                dropped.add(id(earlier))
        if is_new:
            kept.append(note)
            index.add((note, claim), note.text, note.attribute)
    return [note for note in kept if id(note) not in dropped]


def _repeats(note: Note, claim: Claim, earlier: Note, earlier_claim: Claim) -> bool:
    if (note.is_fact, note.follow_up, note.recurs_days) != (
        earlier.is_fact,
        earlier.follow_up,
        earlier.recurs_days,
    ):
        return False
    if not note.is_fact and note.days and earlier.days and note.days != earlier.days:
        return (
            note.follow_up
            and says("corrects", note.clause.citation.quote)
            and same_matter(earlier.text, note.text)
        )
    if note.kind == earlier.kind == "plan" and note.days and note.days == earlier.days:
        return same_matter(earlier.text, note.text)
    return note.text == earlier.text or restates(claim, earlier_claim)


def _overrules(note: Note, claim: Claim, earlier: Note, earlier_claim: Claim) -> bool:
    if not earlier.is_fact or earlier.clause is note.clause:
        return False
    if note.ends:
        # "I work at Globex, I quit my old job" tells of two jobs.
        return not says("job_ending", note.text) and ends(note.text, earlier.text)
    return note.is_fact and conflict(claim, earlier_claim)
