"""Something that may be worth keeping, worded as a note or a quotation, before it is filed or compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from consolidation.learners.builtin import notes
from consolidation.learners.builtin.english import PATTERNS
from consolidation.learners.builtin.labelling import AHEAD, BEHIND
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import Basis, Citation, Form, Speaker
from memory.language import quotations
from memory.language.conflicts import read_claim
from memory.language.dates import find_dates, is_recurring, without_dates
from memory.text.cleaning import shorten


@dataclass(eq=False)
class Finding:
    kind: str
    """One of the labels in training/README.md."""
    text: str
    units: list[Unit]
    """What it cites, in the order in which it was said."""
    head: Unit
    """The unit that was found worth keeping. The others make sense of it."""
    gist: str
    """The words by which it is compared with others: the person's, and any question that they answer."""
    form: Form = "note"
    basis: Basis = "said"
    by: Speaker = "user"
    subject: str = ""
    attribute: str = ""
    days: tuple[date, date] | None = None
    merit: float = 1.0
    complete: bool = True
    """Whether it makes sense alone. If not, it is kept only where something known says what it is about."""

    @property
    def citations(self) -> list[Citation]:
        return [unit.citation for unit in self.units]

    @property
    def is_event(self) -> bool:
        return self.kind in AHEAD or self.kind in BEHIND

    def say_what_about(self, subject: str, words: str = "") -> None:
        """Make it a quotation that names its subject, in place of any question that it answered."""
        words = words or (quotations.own_words(self.text) if self.form == "quote" else self.head.bare)
        subject = shorten(subject, 110)
        words = shorten(words, quotations.LONGEST - len(quotations.quotation("", about=subject)))
        self.text, self.form, self.complete = quotations.quotation(words, about=subject), "quote", True


def noted(kind: str, unit: Unit, *, stands: bool) -> Finding | None:
    """The unit as a note, if it is plain. `stands` says that it makes sense with nothing before it."""
    question = unit.needed_question
    introduction = PATTERNS["greets_with_name"].match(unit.text)
    text = notes.name_note(introduction[0] if introduction else unit.bare) if kind == "name" else None
    if text := text or (notes.answer_note(question.bare, unit.bare) if question else None):
        cited = [question, unit] if question else [unit]
        return Finding(kind, text, cited, unit, text, attribute=read_claim(text).attribute)
    finding, said, phrases = _described(kind, [unit], unit, unit.bare), unit.bare, find_dates(unit.bare)
    if finding.days and len(phrases) == 1 and phrases[0].preposition in ("", "on", "in", "at"):
        said = without_dates(said, phrases, unit.said_at.date())
    elif any(phrase.relative for phrase in phrases):
        return None
    if not stands or unit.asks or not (text := notes.plain_note(said)):
        return None
    finding.text = notes.occasion_note(text) if kind == "plan" and finding.days else text
    # With no day to place it on the timeline, what happened is part of who they are.
    finding.kind = "experience" if kind == "event" and not finding.days else kind
    return finding


def implied(unit: Unit) -> Finding | None:
    """The new home or job that a piece of news gives, so that it replaces the old one."""
    news = without_dates(unit.bare, find_dates(unit.bare), unit.said_at.date())
    days = unit.days(past=True)
    # A move of years ago may well have been followed by another.
    text = notes.implied_note(news) if not days or (unit.said_at.date() - days[1]).days < 400 else None
    return (
        Finding("identity", text, [unit], unit, text, attribute=read_claim(text).attribute) if text else None
    )


def quoting(kind: str, cited: Sequence[Unit], head: Unit) -> Finding | None:
    """The units as a quotation of two sentences at most. None if that is too long."""
    own = [unit for unit in cited if not unit.by_pal]
    own = [unit for unit in own if unit.sentence in (own[0].sentence, own[-1].sentence)]
    asked = cited[0].bare if cited[0].by_pal else ""
    # The "yes" that opens an answer is part of it.
    words = own[0].text if asked else own[0].bare
    for earlier, unit in pairwise(own):
        if unit.sentence > earlier.sentence + 1:
            words += " …"
        elif words[-1:].isalnum():
            words += "," * unit.after_comma if unit.sentence == earlier.sentence else "."
        words += f" {unit.text}"
    finding = _described(kind, [*cited[: bool(asked)], *own], head, f"{asked} {words}".strip())
    finding.text, finding.form = quotations.quotation(words.strip(), asked=asked), "quote"
    return finding if head in own and words and len(finding.text) <= quotations.LONGEST else None


def _described(kind: str, cited: list[Unit], head: Unit, gist: str) -> Finding:
    own = [unit for unit in cited if not unit.by_pal]
    finding = Finding(kind, "", cited, head, gist, subject=notes.subject_of(own[0].bare))
    if not finding.is_event:
        finding.attribute = "name" if kind == "name" else read_claim(own[0].bare).attribute
    elif kind != "problem" and not (kind == "commitment" and is_recurring(gist)):
        # A question's day is that of a plan given in answer, but seldom that of a piece of news.
        dated = (unit.days(past=kind in BEHIND) for unit in (head, *(cited if kind in AHEAD else own)))
        finding.days = next(filter(None, dated), None)
    return finding
