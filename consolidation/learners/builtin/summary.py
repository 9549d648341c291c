"""A few lines on what a conversation was about."""

from collections.abc import Callable, Sequence

from consolidation.learners.builtin import wording
from consolidation.learners.builtin.dates import find_dates, without_dates
from consolidation.learners.builtin.lexicon import WORDS, rewrites, says, topic_terms, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.interface import SummaryLine
from memory.text.cleaning import shorten

_MOST_LINES = 4
_MOST_REQUESTS = 2
_MOST_WEIGHED = 12
_LONGEST_LINE = 140


def summarise(
    clauses: Sequence[Clause], notes: Sequence[Note], wanted: Callable[[str], bool]
) -> list[SummaryLine]:
    # Rules, plans and passing states have their own place and their own end, which a summary would outlast.
    passing = {
        note.clause
        for note in notes
        if note.kind == "rule" or note.lasts_days or (note.follow_up and note.days)
    }
    lasting = [
        note
        for note in notes
        if note.clause not in passing and note.clause.speaker == "user" and not note.only_ends
    ]
    others = [
        clause
        for clause in clauses
        if clause not in passing and not clause.unreal and _stands_undated(clause)
    ]
    requests = [_request(clause) for clause in others if clause.asks and _has_topic(clause)][:_MOST_WEIGHED]
    lines = _distinct([line for line in requests if wanted(line.text)], _MOST_REQUESTS)
    told = [_told(note) for note in sorted(lasting, key=lambda note: -note.salience)[:_MOST_WEIGHED]]
    lines = _distinct([*lines, *told], _MOST_LINES)
    if not lines:
        remarks = [
            _remark(clause) for clause in others if clause.statement and len(topic_words(clause.text)) >= 3
        ]
        lines = _distinct([line for line in remarks[:_MOST_WEIGHED] if wanted(line.text)], 1)
    return sorted(lines, key=lambda line: (line.citations[0].position, line.citations[0].start or 0))


def _stands_undated(clause: Clause) -> bool:
    """Whether it is still whole with its dates left out, as "the play is" is not."""
    dated = find_dates(clause.text)
    if not clause.asks:
        return not dated
    return not any(clause.text[: phrase.start].endswith((" is ", " are ", " was ")) for phrase in dated)


def _has_topic(clause: Clause) -> bool:
    about = set(topic_words(clause.text)) - WORDS["talk_nouns"] - WORDS["asking_words"]
    return bool(about) and not says("small_talk", clause.text)


def _request(clause: Clause) -> SummaryLine:
    text = without_dates(clause.text, find_dates(clause.text), clause.said_at.date())
    template, parts = next(rewrites("requests", text), ("Asked: “{topic}”", {"topic": text}))
    line = template.format(topic=shorten(parts["topic"], _LONGEST_LINE))
    return SummaryLine(line if "“" in template else wording.sentence(line), [clause.citation], 0.45)


def _told(note: Note) -> SummaryLine:
    statement = note.clause.statement
    is_plain = (
        statement is not None
        and len(note.citations) == 1
        and statement.tense != "past"
        and note.kind != "name"
    )
    text = wording.reported(statement) if statement and is_plain else note.text
    return SummaryLine(shorten(text, _LONGEST_LINE), note.citations, round(note.salience, 2))


def _remark(clause: Clause) -> SummaryLine:
    return SummaryLine(f"Said: “{shorten(clause.text, _LONGEST_LINE)}”", [clause.citation], 0.3)


def _distinct(lines: Sequence[SummaryLine], most: int) -> list[SummaryLine]:
    kept: list[SummaryLine] = []
    covered: set[str] = set()
    for line in lines:
        terms = topic_terms(line.text) - {"ask", "say"}
        if len(kept) < most and len(terms - covered) > len(terms) / 2:
            kept.append(line)
            covered |= terms
    return kept
