"""What is worth keeping in the PAL's words: its promises, and what the person takes up or answers to."""

from collections.abc import Iterator, Sequence

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import VectorCache, classify
from consolidation.learners.builtin.english import PATTERNS, WORDS, says
from consolidation.learners.builtin.findings import Finding
from consolidation.learners.builtin.units import Unit
from memory.language.dates import is_recurring
from memory.language.negation import is_negated
from memory.language.quotations import quoted
from memory.roles import Role
from memory.text.cleaning import shorten

AGREED_TO = "Agreed to: "


def pal_score(sentence: Unit, label: str, vectors: VectorCache) -> float:
    sentence.scores = sentence.scores or classify("pal", sentence.bare, vectors)
    return sentence.score(label)


def problem_set(own: Sequence[Unit]) -> Sequence[Unit]:
    """The PAL's words that set an exercise, if working on it is most of what the person did."""
    working = [unit for unit in own if unit.score("exercise") > 0.4]
    return working[0].prompt if 2 * len(working) > len(own) and len(working) > 2 else []


class Exchanges:
    def __init__(self, role: Role, vectors: VectorCache) -> None:
        self._role, self._vectors = role, vectors

    def find(self, own: Sequence[Unit], pal: Sequence[Unit]) -> Iterator[Finding]:
        yield from _name_answered_to(own)
        yield from filter(None, map(self._undertaking, pal))
        if problem := problem_set(own):
            yield from self._mistakes(problem, own)
        answered: Sequence[Unit] = ()
        for unit in own:
            if unit.prompt is not answered and not unit.asks and unit.score("fiction") < 1:
                finding = self._explanation(unit) or (
                    not problem and (self._advice(unit) or self._joke(unit))
                )
                if finding:
                    answered = unit.prompt
                    yield finding

    def _undertaking(self, sentence: Unit) -> Finding | None:
        words = _words(sentence)
        if says("reference_number", words) and not sentence.asks:
            return Finding(
                "reference", f"Was told: {quoted(words)}", [sentence], sentence, words, basis="observed"
            )
        promises = says("future", words) and sentence.terms and not sentence.asks
        if not promises or pal_score(sentence, "promise", self._vectors) < (0.7 if self._role.keep else 0.9):
            return None
        finding = Finding("commitment", quoted(words), [sentence], sentence, words, "quote", by="assistant")
        finding.days = sentence.days(past=False)
        return finding

    def _mistakes(self, problem: Sequence[Unit], own: Sequence[Unit]) -> Iterator[Finding]:
        replies = {said: unit for unit in own[::-1] for said in unit.prompt if said not in problem}
        likely = {
            said: pal_score(said, "correction", self._vectors) for said in replies if len(said.terms) > 2
        }
        for sentence in sorted(likely, key=likely.__getitem__)[-1:]:
            text = f"Was corrected on {quoted(shorten(problem[0].bare, 80))}: {quoted(_words(sentence))}"
            cited = [problem[0], sentence, replies[sentence]]
            if likely[sentence] > 0.5:
                yield Finding("struggle", text, cited, cited[-1], sentence.bare, basis="observed")

    def _explanation(self, unit: Unit) -> Finding | None:
        likely = {
            sentence: pal_score(sentence, "explanation", self._vectors)
            + 0.3 * bool(unit.terms & sentence.terms)
            for sentence in (
                _telling(unit) if unit.score("helped") > 0.3 and not is_negated(unit.bare) else ()
            )
        }
        best = max(likely, key=likely.__getitem__, default=None)
        if best is None or likely[best] < 0.7:
            return None
        cited = [best, *(said for said in unit.prompt[unit.prompt.index(best) + 1 :][:1] if not said.asks)]
        return _agreed("rule", "Explanation that helped: ", cited, unit)

    def _advice(self, unit: Unit) -> Finding | None:
        affirms = says("affirms", unit.text)
        if not unit.opens_reply or not (affirms or unit.score("accept") > 0.15):
            return None
        accepts = max(unit.score("accept"), classify("person", unit.text, self._vectors)["accept"]) > 0.3
        says_yes = affirms and len(unit.words) < 3 and not is_negated(unit.text)
        for sentence in reversed(_telling(unit)):
            days = None if is_recurring(sentence.bare) else sentence.days(past=False)
            clear = (
                not says("open_question", sentence.bare)
                and "that" not in sentence.words[:7]
                and not english.points_back(sentence.bare)
            )
            proposes = clear and (accepts or (says_yes and sentence.asks)) and (days or self._role.keep)
            if proposes and pal_score(sentence, "advice", self._vectors) > 0.75:
                finding = _agreed("commitment", AGREED_TO, [sentence], unit)
                finding.days = days
                return finding
        return None

    def _joke(self, unit: Unit) -> Finding | None:
        cited, reply = list(unit.prompt[-2:]), unit.citation.quote
        joins_in = cited and (says("laughs", reply) or says("affirms", reply)) and not is_negated(reply)
        if joins_in and "shared" in self._role.keys and says("coins_a_name", words := _words(*cited)):
            is_joke = classify("pal", words, self._vectors)["joke"] > 0.5
            return _agreed("ritual", "Running joke or ritual: ", cited, unit) if is_joke else None
        return None


def _name_answered_to(own: Sequence[Unit]) -> Iterator[Finding]:
    for unit, sentence in ((reply, said) for reply in own for said in reply.prompt):
        match = PATTERNS["addressed_by_name"].match(sentence.text)
        name = match["name"].lower() if match else ""
        if not match or {name, "name", "wrong"} & set(unit.words) or name in WORDS["abbreviations"]:
            continue
        if english.is_topical(name) and ("," in match[0] or not english.parts_of_speech(name)):
            text = f"Answers to {match['name']}"
            yield Finding("name", text, [sentence, unit], unit, text, basis="observed", attribute="name")
            return


def _agreed(kind: str, lead: str, said: Sequence[Unit], reply: Unit) -> Finding:
    return Finding(kind, lead + quoted(_words(*said)), [*said, reply], reply, _words(*said), basis="agreed")


def _telling(reply: Unit) -> list[Unit]:
    return [sentence for sentence in reply.prompt if len(sentence.terms) >= 2][-4:]


def _words(*sentences: Unit) -> str:
    return shorten(" ".join([sentences[0].bare, *(sentence.text for sentence in sentences[1:])]), 200)
