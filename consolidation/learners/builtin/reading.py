"""Reading a conversation into clauses, each made plain and, where it states something, parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.learners.builtin.answers import full_answer
from consolidation.learners.builtin.dates import find_dates, self_corrected
from consolidation.learners.builtin.grammar import parse
from consolidation.learners.builtin.lexicon import (
    CUES,
    WORDS,
    base_form,
    is_english,
    is_known,
    is_past_form,
    rewrites,
    says,
)
from consolidation.learners.builtin.notes import Clause
from consolidation.learners.builtin.references import Referents, dangles
from consolidation.learners.builtin.speech import plain, spelled_out, with_subject
from consolidation.learners.builtin.substance import has_figure
from consolidation.learners.builtin.voice import in_character, is_document, own_clauses
from consolidation.learners.interface import Citation, SaidTurn
from memory.language.clauses import sentences
from memory.text.spans import Span

LONGEST_CLAUSE = 500
_PAL_REACH = 600
_TURNABOUT = re.compile(r"(?i)\W{0,3}(?:but|in reality|anyway|seriously)\b")
_OWN_WORDS = re.compile(r"(?i)\b(?:i|my|me)\b(?!\.\w)|\?$")
_SECOND_VERB = re.compile(
    r"(?i)\b(?:and|but) (?=(?:(?P<adverb>also|still|really|never|now|recently|just|usually) )?"
    r"(?P<verb>[a-z'’]+) \w)"
)


def read_person(turns: Sequence[SaidTurn]) -> list[Clause]:
    acted, referents = in_character(turns), Referents()
    found: list[Clause] = []
    for index, turn in enumerate(turns):
        if turn.role == "user" and turn.position not in acted:
            referents.new_turn()
            asked = turns[index - 1] if index and turns[index - 1].role == "assistant" else None
            lesson = CUES["lesson"].search(asked.text[:_PAL_REACH]) if asked else None
            topic = (lesson["compared"] or lesson["likened"]).lower() if lesson else ""
            found += [replace(clause, lesson=topic) for clause in _read_turn(turn, asked, referents)]
    return found


def read_pal(turn: SaidTurn) -> list[Clause]:
    """The PAL's sentences. Its questions and promises stand at the start or the end of a long turn."""
    spans = sentences(turn.text)
    return [
        Clause(
            _cite(turn, span),
            "assistant",
            turn.said_at,
            text,
            asks="?" in span.of(turn.text)[-3:] or says("question", text),
        )
        for span in spans
        if (span.start < _PAL_REACH or span.end > len(turn.text) - _PAL_REACH)
        and span.end - span.start <= LONGEST_CLAUSE
        and (text := plain(span.of(turn.text)))
    ]


def _read_turn(turn: SaidTurn, asked: SaidTurn | None, referents: Referents) -> list[Clause]:
    found: list[Clause] = []
    supposing = imagining = False
    for number, span in enumerate(_spoken_spans(turn.text)):
        said = span.of(turn.text)
        if says("taken_back", plain(said)):
            found = found[:-1]
            continue
        if found and (corrected := _corrected(found[-1], turn, span)):
            found[-1] = corrected
            continue
        for clause in _read_clause(turn, span, referents):
            imagining = imagining or says("scenario", clause.text)
            supposing = supposing or imagining or (clause.unreal and not clause.asks)
            if number == 0 and asked and not clause.asks:
                clause = _as_answer(clause, asked, referents)
            found += (
                [replace(clause, unreal=True)] if supposing or clause.unreal else [*_asides(clause), clause]
            )
            referents.notice(clause.text, clause.statement)
        # An "if" holds to the end of its sentence and an "imagine" to the end of the turn, or until a "but".
        if _TURNABOUT.match(turn.text, span.end):
            supposing = imagining = False
        supposing = supposing and said[-1] not in ".!?"
    return found


def _spoken_spans(text: str) -> Iterator[Span]:
    pasted = is_document(text)
    for span in own_clauses(text):
        said = span.of(text)
        if (
            len(said) <= LONGEST_CLAUSE
            and (not pasted or _OWN_WORDS.search(said))
            and is_english(plain(said))
        ):
            yield span


def _corrected(clause: Clause, turn: SaidTurn, span: Span) -> Clause | None:
    """The clause as it stands after "sorry, I mean York" or "no wait, Friday"."""
    match = CUES["correction"].match(span.of(turn.text))
    start = clause.citation.start or 0
    if match is None or clause.statement is None or span.start - start - len(clause.citation.quote) > 3:
        return None
    meant, phrases = match["meant"], find_dates(clause.text)
    head, _, last = clause.text.rpartition(" ")
    if phrases and find_dates(meant):
        text = f"{clause.text[: phrases[0].start]}{meant}{clause.text[phrases[0].end :]}"
    elif not any(is_known(word) and not word.istitle() for word in (last, meant)):
        text = f"{head} {meant}"
    else:
        return None
    return replace(
        clause,
        citation=_cite(turn, Span(start, span.end)),
        text=text,
        statement=parse(text, turn.said_at.date()),
    )


def _read_clause(turn: SaidTurn, span: Span, referents: Referents) -> Iterator[Clause]:
    subject = ""
    for part in _predicates(turn.text, span):
        said = part.of(turn.text)
        text = self_corrected(plain(f"{subject} {said}"))
        if (
            not subject
            and says("implied_subject", text)
            and turn.text[max(0, span.start - 2) : span.start].strip() != "]"
        ):
            text = with_subject(text)
        asks = _asks(said, text)
        resolved = text if asks else referents.resolve(text)
        statement = None if asks else parse(resolved, turn.said_at.date())
        if (
            statement
            and statement.who == "self"
            and dangles(statement)
            and (statement.days or has_figure(statement) or (referents.is_sure and statement.tense == "past"))
        ):
            resolved = referents.resolve_object(resolved)
            statement = parse(resolved, turn.said_at.date())
        quote = _cite(turn, Span(span.start, part.end))
        yield Clause(
            quote,
            "user",
            turn.said_at,
            resolved,
            asks,
            says("unreal", text) or says("sarcasm", turn.text[max(0, span.start - 20) : part.end]),
            statement,
            referred=resolved != text,
        )
        if statement is None:
            return
        subject = statement.subject


def _asks(said: str, text: str) -> bool:
    if says("request", text):
        return True
    if says("frame", text) or says("given", said) or says("afterthought", text):
        return False
    if said.rstrip("\"')").endswith("?"):
        return True
    opening = text.lower().split()[:2]
    is_statement = opening[:1] == ["which"] or opening in (
        ["when", "i"],
        ["when", "we"],
        ["when", "my"],
        ["what", "i"],
    )
    return says("question", text) and not is_statement


def _predicates(text: str, span: Span) -> Iterator[Span]:
    """ "My neighbour keeps bees and can't eat gluten" says two things about one subject."""
    start = span.start
    for match in _SECOND_VERB.finditer(text, span.start, span.end):
        before = text[start : match.start()]
        if len(before.split()) > 1 and _is_second_verb(
            match["verb"].lower(), spelled_out(before).lower().split(), match["adverb"]
        ):
            yield Span(start, start + len(before.rstrip(", ")))
            start = match.end()
    yield Span(start, span.end)


def _is_second_verb(word: str, before: list[str], adverb: str | None) -> bool:
    if {"that", "which", "who", "if", "when", "how", "what"} & set(before[1:]):
        return False
    if word.replace("’", "'") in WORDS["auxiliaries"] - {"do", "have", "had"}:
        return True
    if adverb in ("recently", "just") and is_past_form(word):
        return True
    if (
        base_form(word) not in WORDS["second_verbs"]
        or word.endswith("ing")
        or {"to", "will", "can"} & set(before[:-1])
    ):
        return False
    speaks_of_self = "i" in before or "we" in before
    return word == base_form(word) if speaks_of_self else word.endswith("s") and word != base_form(word)


def _as_answer(clause: Clause, asked: SaidTurn, referents: Referents) -> Clause:
    if len(clause.text.split()) > 9:
        return clause
    questions = [sentence for sentence in read_pal(asked)[-2:] if sentence.asks]
    is_statement = clause.statement is not None and (
        clause.statement.who != "thing" or len(clause.text.split()) > 3
    )
    text = (
        full_answer(questions[-1].text, clause.citation.quote, is_statement=is_statement)
        if questions
        else None
    )
    if text is None:
        return clause
    text = referents.resolve(text)
    return replace(clause, text=text, statement=parse(text, clause.said_at.date()), referred=True)


def _asides(clause: Clause) -> Iterator[Clause]:
    """ "As a nurse I work nights" also says that they are a nurse."""
    for template, parts in rewrites("asides", clause.text):
        name = parts.get("name", "").lower()
        if name in WORDS["weekdays"] or (
            clause.statement and name and clause.statement.subject.lower().endswith(name)
        ):
            continue
        if "thing" in parts and not clause.asks and clause.statement and clause.statement.tense == "past":
            continue
        text = template.format_map(parts)
        yield replace(clause, text=text, asks=False, statement=parse(text, clause.said_at.date()))


def _cite(turn: SaidTurn, span: Span) -> Citation:
    return Citation(turn.position, span.of(turn.text), span.start)
