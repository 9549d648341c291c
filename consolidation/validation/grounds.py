"""Whether a note is about the words that it cites, and whose words it rests on."""

import re
from collections.abc import Sequence
from contextlib import suppress

from consolidation.learners.interface import Basis, Citation, NewEvent, NewFact, Snapshot
from consolidation.validation.evidence import Evidence, Ungrounded, require
from consolidation.validation.wording import LIKING, PATTERNS, has, has_substance, is_foreign, terms
from memory.language.negation import is_negated
from memory.language.quotations import unframed
from memory.language.references import changes_subject
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder

ABOUT = 0.3
"""The cosine from which MiniLM finds two texts to be about one thing. docs/models.md has the measurements."""
ALLUDES = 0.195
"""The same for words that may only allude to a thing, as "I passed" does to a test."""
_NO_WORD_SHARED = 0.08
_MANNER = "Keep your answers short and get to the point."
_WORKING = ("The student made a mistake in a maths problem.", "An example and guiding questions helped.")


class Grounds:
    """One for each proposal, so that no text is embedded twice and none outlives the run."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._remembered = [fact.text for fact in snapshot.facts]
        self.exercises = [turn.text for turn in snapshot.turns if has("sum", turn.text)]
        self._vectors: dict[str, Vectors] = {}

    def similarity(self, *pair: str) -> float:
        with suppress(EmbedderUnavailable):
            for text in set(pair) - self._vectors.keys():
                self._vectors[text] = local_embedder().embed([unframed(text)[:1000]])[0]
            return float(self._vectors[pair[0]] @ self._vectors[pair[1]])
        return 0

    def about(self, note: str, *texts: str, least: float | None = None) -> bool:
        if 2 * len(terms(note) & terms(*texts)) > len(terms(note)):
            return True
        if is_foreign(*texts):
            # To an English embedder, any two texts in another language look alike.
            starts = {term[:4] for term in terms(*texts)}
            return 2 * sum(term[:4] in starts for term in terms(note)) >= len(terms(note))
        return any(self.similarity(note, t) >= (least or ABOUT) for t in (*texts, " ".join(texts)) if t)

    def of(self, item: NewFact | NewEvent, evidence: Evidence) -> tuple[Basis, Sequence[Citation]]:
        """The note's true basis, whatever it is labelled, and the exchange that it rests on, if any."""
        note, claim, said, observed = item.text, terms(item.text), evidence.said, item.basis == "observed"
        if claim and claim <= terms(*said) and (not observed or has("own", *said)):
            return "said", ()
        if handed_over := self._handed_over(note, evidence):
            return "observed", handed_over
        own, borrowed = claim & terms(*said), claim - terms(*map(evidence.around, evidence.own))
        require(own or not is_foreign(*said) or is_foreign(note), "translated")
        from_pal = max((len(borrowed & terms(prompt.quote)) for prompt, _ in evidence.exchanges), default=0)
        if has_substance(*said) and from_pal < max(1, len(own)):
            least = ABOUT if claim & terms(*evidence.near) - LIKING else ABOUT + _NO_WORD_SHARED
            quotes = [*(cited.quote for cited in evidence.own), *map(evidence.around, evidence.own)]
            if (own and 2 * len(borrowed) < len(claim)) or self.about(note, *said, *quotes, least=least):
                return "observed" if observed else "said", ()
            # "Less waffle" has nothing in common with "Wants shorter answers" but the PAL's manner.
            if is_approach(item) and self.about(_MANNER, note) and self.about(_MANNER, *said, least=ALLUDES):
                return "said", ()
        if observed and _person_acts(evidence) and self.about(note, *said, *evidence.near):
            return "observed", ()
        # A tutor's note on how a pupil works may have nothing in common with the sums.
        if self.exercises and has_substance(*said) and observed and self.about(note, *_WORKING):
            return "observed", ()
        reason = "unrelated"
        for prompt, reply in evidence.exchanges:
            asked, answer = PATTERNS["preamble"].sub("", prompt.quote), evidence.whole(reply)
            source = 2 * len(borrowed & terms(asked)) >= from_pal and self.about(note, asked, *said)
            # In "I have tickets. Will you come?" the question that is answered holds none of the plan.
            invites = isinstance(item, NewEvent) and _asks(asked) and has("proposing", asked)
            if source or (invites and self.about(note, evidence.around(prompt))):
                reason, adds = "not_agreed", len(claim & terms(answer) - terms(asked))
                if has("withholding", note) and has_substance(answer) and not changes_subject(answer):
                    return "said", (prompt, reply)
                if self._affirms(item, asked, answer, adds, evidence):
                    return item.basis if adds and evidence.own else "agreed", (prompt, reply)
        raise Ungrounded(reason)

    def speaks_of(self, known: str, evidence: Evidence) -> bool:
        """Whether the person's cited words are about something known. Even "fine" is, if the PAL asked."""
        if has_substance(*evidence.said) and self.about(known, *evidence.said, least=ALLUDES):
            return True
        for prompt, answer in ((prompt.quote, evidence.whole(reply)) for prompt, reply in evidence.exchanges):
            courteous = _asks(prompt) and terms(answer) and not has_substance(answer)
            if self.about(known, prompt) and (courteous or self._takes_up(prompt, answer)):
                return True
        # Of "I had the interview. It went well", the second sentence may be all that is cited.
        return has("pointing", *evidence.said) and self.about(known, *map(evidence.around, evidence.own))

    def _affirms(
        self, item: NewFact | NewEvent, prompt: str, reply: str, adds: int, evidence: Evidence
    ) -> bool:
        """`adds`: how many of the note's words the reply gives that the PAL's did not."""
        note, asks, points = item.text, _asks(prompt), _points_back(reply)
        yes = has("yes", reply) and (has_substance(reply) or not has("open_question", prompt))
        told = PATTERNS["and_you"].sub("", prompt)
        if has("own", told) and not (_asks(told) or has("listener", told) or has("proposing", told)):
            # The PAL spoke of its own life, which is the person's only if they claim it too.
            claims_it = (
                has("speaker", reply) and points and (is_negated(note) or bool(terms(note) & terms(reply)))
            )
            return adds > 0 or claims_it or has("echo", reply) or (asks and yes)
        if adds > 1 or (adds and (asks or points or yes)):
            return True
        if has("doubt", reply) and not yes:
            return has("unasserted", note)
        if has("no", reply) or (is_negated(reply) and points and not yes):
            return is_negated(note) or bool(terms(note) - terms(*evidence.near) - LIKING)
        if not (asks or has_substance(reply)) and any(terms(note) <= terms(old) for old in self._remembered):
            return False  # The PAL repeated its memory, and the person let it pass.
        proposed = getattr(item, "kind", "") in ("plan", "commitment", "decision") or is_approach(item)
        if yes or (has("accepts", reply) and (proposed or has("proposing", prompt))):
            return not changes_subject(reply) and (not is_negated(note) or is_negated(f"{prompt}\n{reply}"))
        # A guess needs more than a reply that is about it.
        return (asks or not has("guessing", prompt)) and self._takes_up(prompt, reply)

    def _takes_up(self, prompt: str, reply: str) -> bool:
        """Whether the reply is to the PAL's words at all, and not a backchannel or a change of subject."""
        if changes_subject(reply) or has("aside", reply) or (reply.endswith("?") and has("asking", reply)):
            return False
        if has("open_question", prompt) and not has("own_opening", reply):
            return has_substance(reply)
        if _asks(prompt) and has("short_answer", reply):
            return True
        return has_substance(reply) and (_points_back(reply) or self.about(prompt, reply))

    def _handed_over(self, note: str, evidence: Evidence) -> Sequence[Citation]:
        """Where the PAL gave the note's reference number, or used a new name that the person answered to."""
        codes = set(re.findall(r"\d{3,}", note)) - set(re.findall(r"\d{3,}", " ".join(evidence.said)))
        for cited in evidence.pal if has("reference", note) else ():
            if has("reference", evidence.around(cited)) and any(code in cited.quote for code in codes):
                return [cited]
        named = PATTERNS["naming"].search(note)
        if named and not terms(named["name"]) & terms(*evidence.said, *self._remembered):
            for prompt, reply in evidence.exchanges:
                if named["name"] in PATTERNS["addressed"].findall(prompt.quote) and not has(
                    "no", reply.quote
                ):
                    return [prompt, reply]
        return ()


def _person_acts(evidence: Evidence) -> bool:
    """Whether the person did something in the cited turns, which the PAL did not merely guess at."""
    if not has_substance(*evidence.said) or changes_subject(evidence.said[0]):
        return False
    before = [cited.quote for cited in evidence.pal if cited.position < evidence.own[0].position]
    return not any(has("listener", words) and not _asks(words) for words in before) or has(
        "sum", *evidence.near
    )


def _points_back(reply: str) -> bool:
    return has("pointing", PATTERNS["empty_pronoun"].sub("", reply))


def is_approach(item: NewFact | NewEvent) -> bool:
    return isinstance(item, NewFact) and item.section == "approach"


def _asks(sentence: str) -> bool:
    return bool(re.search(r"[?？؟]\W*$", sentence)) or has("question", sentence)
