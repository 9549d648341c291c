"""Finding which open follow-up the PAL asks about, or the person gives news of."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.english import WORDS, is_past, says, topic_terms
from consolidation.learners.builtin.exchanges import AGREED_TO, pal_score
from consolidation.learners.builtin.findings import Finding, quoting
from consolidation.learners.builtin.units import Unit
from consolidation.learners.interface import FollowUpChange, KnownEvent
from memory.language.quantities import find_quantities
from memory.language.quotations import unframed

# Closeness is the cosine of two texts, plus up to 0.3 for the words that they share.
_ASKED_FROM = 0.45
_SETTLED_FROM = 0.55
_REPEATED_FROM = 0.75
_FEW = 3
"""Among more follow-ups than this, one is bound to be somewhat like any words, so a word must be shared."""
_OPENING_SENTENCES = 6
"""News comes first, so these are compared with the follow-ups even if they do not sound like any."""
_DAY_NAMES = topic_terms(" ".join(WORDS["weekdays"] | WORDS["months"]))


class FollowUps:
    def __init__(self, events: Sequence[KnownEvent], vectors: VectorCache) -> None:
        self._events, self._vectors = events, vectors
        self._terms = cache(lambda text: topic_terms(text) - _DAY_NAMES)
        self._replies: dict[Unit, KnownEvent] = {}
        self.changes: list[FollowUpChange] = []

    def note_questions(self, own: Sequence[Unit], pal: Sequence[Unit]) -> None:
        for sentence in (sentence for sentence in pal if sentence.asks):
            event = _best(self._closeness(sentence.bare, self._waiting(sentence)), _ASKED_FROM)
            if event and pal_score(sentence, "asks_outcome", self._vectors) >= 0.3:
                self.changes.append(FollowUpChange(event.ref, "asked", [sentence.citation]))
                self._replies |= {unit: event for unit in own if unit.question is sentence}

    def outcomes(self, own: Sequence[Unit]) -> Iterator[tuple[Finding, KnownEvent]]:
        """The passages that settle a follow-up, each with that follow-up."""
        settled: set[KnownEvent] = set()
        for passage in _passages(own):
            head = max(passage, key=lambda unit: unit.score("outcome", "cancelled"))
            waiting = [event for event in self._waiting(head) if event not in settled]
            finding = quoting("outcome", passage, head) if waiting else None
            if finding is None or not (event := self._told_of(finding, waiting)):
                continue
            unsolved = (event.kind == "thread" or event.by == "assistant") and says("unsolved", finding.gist)
            if unsolved or self._is_progress(finding, event) or any("yet" in unit.words for unit in passage):
                self.changes.append(FollowUpChange(event.ref, "mentioned", finding.citations))
                continue
            self.changes.append(FollowUpChange(event.ref, "resolved", finding.citations))
            settled.add(event)
            finding.kind = "cancelled" if _is_ahead(event, head) else "outcome"
            matter = self._terms(_matter(event))
            if 2 * len(matter & self._terms(finding.gist)) <= len(matter):
                finding.say_what_about(_matter(event))
            yield finding, event

    def absorbs(self, finding: Finding) -> bool:
        """Whether a plan is one that is open already. If it has a new date, the follow-up moves."""
        waiting = [event for event in self._waiting(finding.head) if event.by == finding.by]
        asked_about, moved = self._asked_about(finding), finding.kind == "moved"
        closeness = self._closeness(finding.gist, waiting)
        event = asked_about or _best(closeness, _ASKED_FROM if moved else _REPEATED_FROM)
        event = event or (waiting[0] if moved and not finding.complete and len(waiting) == 1 else None)
        if event and finding.days in (None, (event.starts_on, event.ends_on)):
            self.changes.append(FollowUpChange(event.ref, "mentioned", finding.citations))
        elif event and finding.days and (moved or asked_about or not event.ends_on):
            self.changes.append(FollowUpChange(event.ref, "moved", finding.citations, *finding.days))
        else:
            # The same words with another date are as likely to be another occasion.
            return False
        return True

    def later_news(self, finding: Finding) -> str | None:
        """The event that tells how a plan went, if a later conversation was learned from first."""
        later = [
            e for e in self._events if e.said_at > finding.head.said_at and not e.waiting and e.kind != "plan"
        ]
        news = _best(self._closeness(finding.gist, later), _REPEATED_FROM - 0.1)
        return news.ref if news else None

    def _told_of(self, finding: Finding, waiting: Sequence[KnownEvent]) -> KnownEvent | None:
        head, said = finding.head, [word for unit in finding.units for word in unit.words]
        called_off = head.score("cancelled", "ending") + 0.5 * says("change_of_mind", finding.gist)
        if head.score("moved") > 0.3 or (head.score("plan", "commitment") > 0.5 > called_off):
            return None
        news = max(u.score("outcome", "cancelled") + 0.5 * u.score("event", "ending") for u in finding.units)
        # A bare verb in the past, such as "I failed", can only be news.
        news = (
            max(news, 0.3) if len(topic_terms(finding.gist)) == 1 and any(map(is_past, said[-1:])) else news
        )
        if event := self._asked_about(finding):
            answers = news > 0.2 or says("verdict", finding.units[0].bare) or "yet" in said
            return event if (called_off > 0.15 if _is_ahead(event, head) else answers) else None
        opens = head.sentence <= _OPENING_SENTENCES
        happened = max(news, called_off) > 0.3 or any(map(is_past, said))
        signs = {e: called_off for e in waiting if _is_ahead(e, head) and called_off > 0.15}
        due = (
            e for e in waiting if not _is_ahead(e, head) and (happened or e.ends_on or e.by == "assistant")
        )
        signs |= dict.fromkeys(due, max(news, called_off))
        if not signs or not (opens or news > 0.5):
            return None
        # "I passed!" names no occasion of its own, so it is about the one thing that was awaited.
        (first, sign), lone = next(iter(signs.items())), len(signs) == 1 and opens
        awaited = first.ends_on or first.by == "assistant"
        unnamed = len(head.terms) <= 2 and not says("own_occasion", head.bare) and sign > 0.12
        allowance = 0.08 + 0.28 * bool(unnamed and awaited) if lone else -0.04 * min(len(signs), 8)
        closeness = self._closeness(finding.gist, list(signs))
        # A matter with no day could be settled at any time, so only words that are about it will do.
        closeness = {e: c for e, c in closeness.items() if c >= 0.35 or e.ends_on or e.by == "assistant"}
        return _best({e: closeness[e] + 0.4 * min(signs[e], 1) + allowance for e in closeness}, _SETTLED_FROM)

    def _is_progress(self, finding: Finding, event: KnownEvent) -> bool:
        """A distance or a time on the way to a goal does not reach it, unless it names the goal too."""
        is_goal = event.kind != "thread" and event.by == "user" and not event.ends_on
        if (
            not is_goal
            or self._asked_about(finding)
            or not any(q.unit for q in find_quantities(finding.gist))
        ):
            return False
        matter = self._terms(_matter(event))
        return 2 * len(matter & self._terms(finding.gist)) <= len(matter)

    def _asked_about(self, finding: Finding) -> KnownEvent | None:
        return next(filter(None, map(self._replies.get, finding.units)), None)

    def _waiting(self, unit: Unit) -> list[KnownEvent]:
        return [event for event in self._events if event.waiting and event.said_at <= unit.said_at]

    def _closeness(self, text: str, events: Sequence[KnownEvent]) -> dict[KnownEvent, float]:
        terms, shared = self._terms(text), {}
        for event in events:
            known = self._terms(_matter(event))
            shared[event] = len(terms & known) / max(1, min(len(terms), len(known)))
        compared = sorted(
            (e for e in events if shared[e] > 0.3 or len(events) <= _FEW), key=shared.__getitem__
        )
        return {e: self._vectors.likeness(text, _matter(e)) + 0.3 * shared[e] for e in compared[-_FEW:]}


def _matter(event: KnownEvent) -> str:
    return unframed(event.text.removeprefix(AGREED_TO))


def _passages(units: Sequence[Unit]) -> Iterator[list[Unit]]:
    """A turn's statements: whole if it is short, and otherwise a sentence at a time."""
    statements = (unit for unit in units if not unit.asks and unit.score("fiction", "exercise") < 0.9)
    for _, run in groupby(statements, lambda unit: unit.citation.position):
        turn = list(run)
        is_short = turn[-1].sentence - turn[0].sentence < 2 and sum(len(unit.text) for unit in turn) < 100
        yield from (
            [turn] if is_short else (list(part) for _, part in groupby(turn, lambda unit: unit.sentence))
        )


def _is_ahead(event: KnownEvent, unit: Unit) -> bool:
    """Whether it is a plan that cannot have taken place yet. A promise can be kept early."""
    return event.kind == "plan" and event.starts_on is not None and event.starts_on > unit.said_at.date()


def _best(scores: dict[KnownEvent, float], least: float) -> KnownEvent | None:
    return max((event for event in scores if scores[event] >= least), key=scores.__getitem__, default=None)
