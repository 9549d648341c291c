"""Whether the cited turns support a note, and whose words do."""

from functools import cached_property

from consolidation.learners.builtin.classifier import VectorCache, classify
from consolidation.learners.builtin.english import is_topical, parts_of_speech, verb_of
from consolidation.learners.builtin.labelling import label_units
from consolidation.learners.builtin.units import Unit, read_units
from consolidation.learners.interface import Basis, Citation, NewEvent, NewFact, Snapshot
from consolidation.validation import claim_words
from consolidation.validation.claim_words import PATTERNS, denies, has, is_foreign, new_words, terms
from consolidation.validation.evidence import Doubtful, Evidence, Ungrounded, require
from memory.language.clauses import clauses
from memory.language.negation import is_negated
from memory.language.numbers import numbers
from memory.language.references import changes_subject
from memory.language.terms import stem, words
from memory.language.vocabulary import forms

# How alike MiniLM finds words that allude to a thing, are about it, bear it out, retell it, or equal it.
ALLUDES, ABOUT, SUPPORTED, RECALLS, SAME = 0.195, 0.3, 0.45, 0.6, 0.75
# The classifier's chance of a label.
UNLIKELY, LIKELY, SURE = 0.15, 0.3, 0.75

_Note = NewFact | NewEvent


class Support:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._vectors = snapshot, VectorCache()
        self._remembered = [fact.text for fact in snapshot.facts]
        self.heard = terms(*(item.text for items in (snapshot.turns, snapshot.events) for item in items))
        self.heard |= terms(*self._remembered)

    def score(self, note: str, *texts: str) -> float:
        """The share of the note's words that the texts hold, or how alike they are if that is more."""
        shared = 1 - len(new_words(note, *texts)) / len(new_words(note)) if terms(note) else 0
        # To an English embedder, any two texts in another language look alike.
        if shared == 1 or not texts or is_foreign(*texts):
            return shared if shared >= SUPPORTED else 0
        return max(shared, *(self._vectors.likeness(note, t[:1000]) for t in (*texts, " ".join(texts))))

    @property
    def has_embedder(self) -> bool:
        return self._vectors.vector("hello") is not None

    def chance(self, text: str, *labels: str) -> float:
        return sum(map(classify("person", text[:1000], self._vectors).__getitem__, labels))

    def basis(self, item: _Note, evidence: Evidence) -> tuple[Basis, tuple[Citation, ...]]:
        """The note's true basis, whatever it is labelled, and the exchange that it rests on, if any."""
        note, said, turns = item.text, evidence.said, list(map(evidence.around, evidence.own))
        new, own = new_words(note, *turns), new_words(note) - new_words(note, *turns)
        if given := PATTERNS["handed_over"].search(note):
            for cited in [*evidence.pal, *(prompt for prompt, _ in evidence.exchanges)]:
                spoken = PATTERNS["addressed"].findall(cited.quote) if given[2] else [cited.quote]
                if terms(given[1] or given[2]) & terms(*spoken) - terms(*turns, *self._remembered):
                    return "observed", (cited,)
        if item.basis != "observed":
            self._check_stated(item, evidence)
        if own and not new and (item.basis != "observed" or has("own", *said)):
            return "said", ()
        if item.basis == "observed" and terms(*said) and has("sum", *evidence.near):
            require(self.score(note, *evidence.near, "A mistake in maths") >= ALLUDES, "unrelated")
            return "observed", ()
        lent = {pair: len(new - new_words(note, pair[0].quote)) for pair in evidence.exchanges}
        most = max(lent.values(), default=0)
        for (prompt, reply), count in lent.items() if most >= len(own) else ():
            source = 2 * count >= most if most else self.score(note, prompt.quote) >= ABOUT
            if source and self._takes_up(item, prompt, reply, evidence):
                return item.basis if own else "agreed", (prompt, reply)
        if most >= max(1, len(own)) and (len(own) < 2 or not has("own", *said)):
            raise (Doubtful if own and has("own", *said) else Ungrounded)("not_agreed")
        self._check_own_words(item, evidence, shared=len(own))
        return "observed" if item.basis == "observed" else "said", ()

    def _both_ask_for_a_length(self, item: _Note, evidence: Evidence) -> bool:
        """ "Less waffle" has nothing in common with "Wants shorter answers" but the PAL's manner."""
        texts = (item.text, " ".join(evidence.said))
        return _is_approach(item) and min(self.chance(text, "shorter", "longer") for text in texts) > LIKELY

    def _check_own_words(self, item: _Note, evidence: Evidence, shared: int) -> None:
        note, said = item.text, " ".join(evidence.said)
        if self._both_ask_for_a_length(item, evidence):
            return
        if is_foreign(said) and not shared and not is_foreign(note):
            raise Doubtful("translated")
        score = self.score(note, *evidence.said, *map(evidence.around, evidence.own))
        require(terms(said) and score >= (ALLUDES if shared else ABOUT), "unrelated")
        added = new_words(note, *evidence.near)
        swap = claim_words.swapped_word(note, said, added)
        if (swap and self.score(*swap) < SAME) or (shared < 2 and len(added) > shared and score < SUPPORTED):
            raise Doubtful("unrelated")

    @cached_property
    def _units(self) -> list[Unit]:
        units = read_units(self._snapshot.turns)[0]
        label_units(units, self._snapshot, self._vectors)
        return units

    def _check_stated(self, item: _Note, evidence: Evidence) -> None:
        """The built-in learner's reading of the whole talk finds games, drills and borrowed texts."""
        note, stated = item.text, terms(item.text)
        cited = [
            u for u in self._units if u.citation.position in evidence.positions and terms(u.text) & stated
        ]
        if cited and not (has("hedged", note) or _is_approach(item) or item.basis == "agreed"):
            require(any(unit.score("fiction") < 1 for unit in cited), "not_asserted")
            names_them = has("handed_over", note) and not numbers(note)
            require(not names_them or any(unit.score("name") > UNLIKELY for unit in cited), "someone_else")
        if terms(*evidence.said) and self._adds_a_detail(item, evidence):
            on_topic = cited or self.score(note, *evidence.said) >= ABOUT
            raise (Doubtful if on_topic else Ungrounded)("unrelated")

    def _adds_a_detail(self, item: _Note, evidence: Evidence) -> bool:
        """A paraphrase's new words bring a note nearer to its source, and invented ones take it away."""
        note, source = item.text, " ".join(citation.quote for citation in evidence.citations)
        new = {word for word in new_words(note) if is_topical(word) and self.heard.isdisjoint(forms(word))}
        nouns = [word for word in new - set(words(note)[:1]) if "NOUN" in parts_of_speech(word)]
        if not nouns or self._both_ask_for_a_length(item, evidence):
            return False
        rest = " ".join(word for word in note.split() if new.isdisjoint(words(word)))
        likeness = self._vectors.likeness(note, source)
        mostly_new = len(new) > 1 and len(new_words(note)) < len(new) + 2 and likeness < RECALLS
        return mostly_new or (
            self._vectors.likeness(rest, source) - likeness > 0.07 and not _is_approach(item)
        )

    def _takes_up(self, item: _Note, prompt: Citation, reply: Citation, evidence: Evidence) -> bool:
        """Whether the reply makes the PAL's words the person's."""
        answer, turn = evidence.around(reply), evidence.around(prompt)
        clause, same_way = _source(item.text, prompt.quote), is_negated(answer) == denies(item.text)
        refers, asks = has("speaker", answer) and has("pointing", answer) and same_way, has("asks", clause)
        if has("own", clause) and not has("listener", clause) and not asks:
            # The PAL spoke of its own life, which is the person's only if they claim it too.
            return refers or has("echo", answer) or (has("speaker", answer) and has("yes", answer))
        recalled = has("recalling", turn) or self.score(item.text, *self._remembered) >= RECALLS
        if changes_subject(answer) or has("unsure", answer) or (recalled and not terms(answer) and not asks):
            return False
        if has("yes", answer) or has("no", answer):
            return has("yes", answer) or denies(item.text) or bool(terms(answer) & terms(item.text))
        proposed = isinstance(item, NewEvent) or _is_approach(item) or has("supposing", clause)
        if proposed and (has("accepts", answer) or self.chance(answer, "accept", "helped") > LIKELY):
            return True
        if has("guessing", clause) or not terms(answer):
            return refers and stem(words(item.text)[0]) in map(stem, words(answer))
        if has("question", turn):
            return self.answers(turn, answer)
        on_topic = has("speaker", answer) and self.score(answer, turn) >= ABOUT
        return (refers or on_topic) and self.chance(answer, "request", "chatter", "remark", "vague") < SURE

    def answers(self, asked: str, reply: str) -> bool:
        """A fragment leans on the question. A sentence on "I" or "my" stands alone, so must be about it."""
        if not has("question", asked) or changes_subject(reply) or has("question", reply.partition(". ")[0]):
            return False
        return not has("own_opening", reply) or has("there", reply) or self.score(reply, asked) >= ABOUT

    def check_reading(self, item: _Note, evidence: Evidence) -> None:
        """Only a single statement drawn from a single clause is sure enough to be called a misreading."""
        note, clause = item.text, _source(item.text, said := "\n".join(evidence.said))
        new, shared = new_words(note, clause), new_words(note) - new_words(note, clause)
        if has("compound", note) or not shared or len(new) > len(shared) + 1 or new != new_words(note, said):
            return
        sentence = next(sentence for sentence in evidence.said if clause in sentence)
        reach = clause if clause.startswith("but") else sentence.partition(clause)[0] + clause
        granted = shared.isdisjoint(new_words(note, *PATTERNS["granted"].findall(clause)))
        refusal = Doubtful if len(evidence.said) > 1 else Ungrounded
        if not (granted or has("hedged", note) or _is_approach(item)):
            marked = has("supposing", reach) or has("question", clause)
            labels = ("fiction", "frame", "request", "goal") if marked else ("fiction", "frame")
            unreal = self.chance(reach, *labels) if marked or new_words(reach, note) else 0
            if has("question", clause) or unreal > (UNLIKELY if marked else SURE):
                raise refusal("not_asserted")
        subject = getattr(item, "subject", "")
        if not subject and (who := claim_words.someone_else(note, clause)):
            raise (refusal if terms(who) else Doubtful)("someone_else")
        # Nobody says "I takes", so a verb that is copied in that form had another subject.
        verb = words(note)[0]
        if (
            verb.endswith("s")
            and len(verb) > 3
            and verb_of(verb)
            and verb in words(clause)[1:]
            and not subject
        ):
            raise Doubtful("someone_else")
        # A word of the note's own may carry the denial, as "allergic" does that of "No peanuts".
        carried = has("carries", note) or (new and clause.lower().startswith("no "))
        carried = carried or (" and " in note and denies(note) == denies(sentence))
        if denies(note) != denies(clause) and not (carried or (has("no", said) and denies(note))):
            raise (Doubtful if new else refusal)("negation")


def _source(note: str, text: str) -> str:
    """The clause that has the most of the note's words."""
    found = (part for span in clauses(text) for part in PATTERNS["joint"].split(span.of(text)))
    return min(found, key=lambda clause: len(new_words(note, clause)), default="")


def _is_approach(item: _Note) -> bool:
    return isinstance(item, NewFact) and item.section == "approach"
