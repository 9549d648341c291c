"""Choosing the sentences of a call that are worth keeping in view, as offsets into its turns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from memory.language.clauses import clauses, sentences
from memory.language.references import asks, refers_back
from memory.providers.embedder import Embedder, EmbedderUnavailable
from memory.screening.dialogue import DialogueLine
from memory.text import markers
from memory.text.spans import Span
from memory.window.salience import (
    LISTS,
    VALUES,
    ClassedWords,
    classed_words,
    classify,
    features,
    salience,
    specificity,
)

LONGEST = 240
# A longer sentence is taken in parts, so that a detail is neither drowned by the rest nor pays for it.
LONGEST_WHOLE = 130
LEAST_SALIENCE = 0.15
# How many turns a question may lie before its answer, and a detail before a correction that names no subject.
LOOK_BACK = 3

_PART = 90
_FRAGMENT_WORDS = 3
_ANSWER_WORDS = 7
_REPLY_WORDS = 10
_LEAST_TO_EMBED = 0.06
_MOST_EMBEDDED = 500
_NEIGHBOURS = 12
_LIKELY = 0.4
_MAY_BE = 0.25
_SPECIFICITY_COUNTS = 0.6
_WORKING_COUNTS_LESS = 0.8
# With one of these, a few words are a statement of their own.
_CLAUSE_WORDS = LISTS.words["subjects"] | LISTS.words["auxiliaries"] | LISTS.words["common_verbs"]


@dataclass(frozen=True, eq=False)
class Piece:
    turn: int
    """Its turn's index among those that were read."""
    span: Span
    text: str

    @cached_property
    def words(self) -> ClassedWords:
        return classed_words(self.text)

    @cached_property
    def values(self) -> set[str]:
        return {word for word, name in self.words if name in VALUES}

    @cached_property
    def particulars(self) -> set[str]:
        return {word.removesuffix("'s") for word, name in self.words if name.isupper()}

    @cached_property
    def asks(self) -> bool:
        return "?" in self.text or asks(self.text)


@dataclass
class Excerpt:
    words: Piece
    lead: Piece | None
    """What the words need in front of them: the question that they answer, or the sentence before."""
    question: Piece | None
    """The one that was waiting for an answer, whether or not the words need it."""
    previous: Piece | None
    """The sentence before it in the same turn."""
    salience: float = 0.0

    @property
    def text(self) -> str:
        return f"{self.lead.text} {self.words.text}" if self.lead else self.words.text


def select_excerpts(
    lines: Sequence[DialogueLine], *, context: int = 0, embedder: Embedder | None = None
) -> list[Excerpt]:
    """The first `context` lines have been read before. Words that are not to be served must be blanked."""
    found = list(_excerpts(lines))
    present = [
        features(each.words.text, each.words.words, each.lead.words if each.lead else []) for each in found
    ]
    kinds = list(map(classify, present))
    if embedder:
        by_words = list(map(salience, kinds))
        likely = sorted(range(len(found)), key=lambda index: -by_words[index])[:_MOST_EMBEDDED]
        likely = [index for index in likely if by_words[index] >= _LEAST_TO_EMBED]
        with suppress(EmbedderUnavailable):
            for index, vector in zip(likely, embedder.embed([found[i].text for i in likely]), strict=True):
                kinds[index] = classify(present[index], vector)
    for index, excerpt in enumerate(found):
        # The classifier knows what talk is about, and cannot know that a name in passing will be wanted.
        exact = _SPECIFICITY_COUNTS * specificity(excerpt.words.words) * (1 - kinds[index]["sums"])
        excerpt.salience = 1 - (1 - salience(kinds[index])) * (1 - exact)
        excerpt.salience *= 1 - _WORKING_COUNTS_LESS * _in_an_exercise(index, found, kinds)
        excerpt.lead = excerpt.lead or _matter_of(excerpt, kinds[index])
    _pass_on_salience(found)
    for excerpt in found:
        excerpt.salience = round(excerpt.salience, 2)
    return [each for each in found if each.words.turn >= context and each.salience >= LEAST_SALIENCE]


def _matter_of(excerpt: Excerpt, kinds: dict[str, float]) -> Piece | None:
    """ "I'll have to find out" does not say what is open, nor "I've made up my mind" what is decided."""
    words = excerpt.words
    if excerpt.question and not words.asks and kinds["open"] + kinds["promised"] > _MAY_BE:
        return excerpt.question
    says_little = len(words.words) <= _ANSWER_WORDS or refers_back(words.text)
    return excerpt.previous if says_little and kinds["open"] + kinds["decision"] > _MAY_BE else None


def _in_an_exercise(index: int, found: Sequence[Excerpt], kinds: Sequence[dict[str, float]]) -> float:
    """How likely it is. "The pears cost $9" is a detail, unless the sums around it have the same words."""
    own = found[index].words.particulars
    near = range(max(index - _NEIGHBOURS, 0), min(index + _NEIGHBOURS + 1, len(found)))
    return max(
        (
            kinds[other]["sums"] * min(len(own & found[other].words.particulars) / 2, 1)
            for other in near
            if other != index and kinds[other]["sums"] > _LIKELY
        ),
        default=0,
    )


def _pass_on_salience(found: Sequence[Excerpt]) -> None:
    """A "no" matters as much as the question that it answers, and "sorry, 4417" as what it corrects."""
    by_words = {excerpt.words: excerpt for excerpt in found}
    for index, excerpt in enumerate(found):
        words, lead = excerpt.words, excerpt.lead
        if lead and lead.turn != words.turn and lead.asks:
            excerpt.salience = max(excerpt.salience, by_words[lead].salience)
        if words.values and may_correct(words.text):
            is_sure = corrects(words.text)
            for near in found[max(0, index - 3 * LOOK_BACK) : index]:
                same_matter = is_sure or not words.particulars.isdisjoint(near.words.particulars)
                if same_matter and near.words.values and near.words.turn >= words.turn - LOOK_BACK:
                    excerpt.salience = max(excerpt.salience, near.salience)


def may_correct(text: str) -> bool:
    return corrects(text) or LISTS.patterns["weak_repair"].search(text) is not None


def corrects(text: str) -> bool:
    return LISTS.patterns["repair"].search(text) is not None


def _excerpts(lines: Sequence[DialogueLine]) -> Iterator[Excerpt]:
    prompt: Piece | None = None
    previous: list[Piece] = []
    for index, (role, text) in enumerate(lines):
        # A pasted log can say one thing a thousand times, and would leave no room for anything else.
        first_said = {span.of(text): span for span in reversed(_units(text))}
        pieces = [Piece(index, span, span.of(text)) for span in sorted(first_said.values())]
        same_speaker = index > 0 and lines[index - 1][0] == role
        if not same_speaker:
            prompt = _prompt(previous)
        before = previous[-1] if same_speaker and previous else None
        for piece in pieces:
            question = prompt if prompt and prompt.asks else None
            in_turn = before if before and before.turn == index else None
            yield Excerpt(piece, _lead(piece, prompt, before), question, in_turn)
            # After "Let me look", the answer is still to come.
            is_answer = piece.values or len(piece.words) > _ANSWER_WORDS
            if prompt and (is_answer or not prompt.asks or index - prompt.turn >= LOOK_BACK):
                prompt = None
            before = piece
        if not same_speaker or not pieces:
            previous = []
        previous = [*previous[-2:], *pieces]


def _prompt(pieces: Sequence[Piece]) -> Piece | None:
    """What the other speaker's reply is a reply to: their last question, or else their last words."""
    questions = [piece for piece in pieces[-2:] if piece.asks]
    return next(reversed(questions or pieces), None)


def _lead(piece: Piece, prompt: Piece | None, before: Piece | None) -> Piece | None:
    """`prompt` is the other speaker's, and `before` the same speaker's last sentence."""
    said = [word for word, _ in piece.words]
    is_short = len(said) <= _ANSWER_WORDS
    is_bare = is_short and _CLAUSE_WORDS.isdisjoint(said)
    takes_a_side = not LISTS.words["yes_or_no"].isdisjoint(said[:2])
    # "It's 4471" is no use without what it is, whereas "It was lovely" is no use either way.
    is_brief = len(said) <= _REPLY_WORDS
    is_loose_value = bool(piece.values) and (is_bare or (is_brief and refers_back(piece.text)))
    if (
        prompt
        and prompt.asks
        and not piece.asks
        and (is_short or (is_brief and takes_a_side) or is_loose_value)
    ):
        return prompt
    if prompt and (is_loose_value or (is_short and takes_a_side)):
        return prompt
    corrects_itself = before and before.turn == piece.turn and corrects(piece.text)
    return before if is_loose_value or corrects_itself else None


def _units(text: str) -> list[Span]:
    """The sentences, with a long one in parts and a fragment such as "Sure." joined to its neighbour."""
    found: list[Span] = []
    parts = [
        part for span in sentences(text) for part in _parts(text, span) if markers.has_words(part.of(text))
    ]
    for index, part in enumerate(parts):
        if found and part.end - found[-1].start <= LONGEST:
            ends_turn = index == len(parts) - 1 and _is_fragment(part.of(text))
            if ends_turn or _is_fragment(found[-1].of(text)):
                part = Span(found.pop().start, part.end)
        found.append(part)
    return found


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= _FRAGMENT_WORDS


def _parts(text: str, sentence: Span) -> Iterator[Span]:
    """Speech to text may give a minute of talk as one sentence."""
    if sentence.end - sentence.start <= LONGEST_WHOLE:
        yield sentence
        return
    start = end = sentence.start
    for clause in clauses(sentence.of(text)):
        if sentence.start + clause.end - start > _PART and end - start > _PART // 3:
            yield Span(start, end)
            start = sentence.start + clause.start
        end = sentence.start + clause.end
        while end - start > LONGEST:
            gap = text.rfind(" ", start + LONGEST // 2, start + LONGEST)
            yield Span(start, gap if gap > 0 else start + LONGEST)
            start = gap + 1 if gap > 0 else start + LONGEST
    if end > start:
        yield Span(start, end)
