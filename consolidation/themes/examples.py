"""The labelled talk that the weights are fitted on: whole histories, and the lines of training.txt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from consolidation.learners.builtin.english import is_english
from consolidation.themes.naming import Embed
from consolidation.themes.sentences import Sentence
from consolidation.themes.stretches import Stretch
from memory.providers.embedder import Vectors
from memory.search import passages
from memory.text.spans import Span

_ROUTINE, _PLAIN, _REPLIES = "routine", "plain: ", "replies"
_MOST_TURNS = 1000
# Conversations are numbered apart, so that different people's can be put together.
_NUMBERS = count()


@dataclass(frozen=True, eq=False)
class Subject:
    headings: Vectors
    """The vectors of what its writer called it."""


@dataclass(eq=False)
class Talk:
    conversations: list[int] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    subjects: dict[int, Subject] = field(default_factory=dict)
    """By turn. Routine has none."""
    readings: set[Sentence] = field(default_factory=set)

    def add(self, turns: Sequence[Sequence[str]], embed: Embed) -> int:
        """A conversation, cut as the index would cut it. Returns the number of its first turn."""
        self.conversations.append(number := next(_NUMBERS))
        for turn, (who, text) in enumerate(turns, number * _MOST_TURNS):
            cut = passages.statements if who == "U" else passages.pals_cuts
            for span in cut(text, Span(0, len(text))) if is_english(text) else ():
                words = span.of(text)
                self.sentences.append(Sentence(number, turn, span, words, embed([words])[0], who == "U"))
        return number * _MOST_TURNS

    def subject_of(self, stretch: Stretch) -> Subject | None:
        """That of most of its weight."""
        weights: dict[Subject | None, float] = defaultdict(float)
        for sentence, chance in stretch.sentences:
            weights[self.subjects.get(sentence.turn)] += chance * sentence.fullness
        return max(weights, key=weights.__getitem__)


def read_history(history: Mapping[str, Any], embed: Embed) -> Talk:
    talk = Talk()
    firsts = [talk.add(each["turns"], embed) for each in history["conversations"]]
    for each in (*history.get("twice", ()), *history["themes"]):
        subject = Subject(embed([each.get("label", each["name"]), each["name"]]))
        # A history that is only for measuring need not say which turns are meant.
        whole = [
            (n, at) for n in each["conversations"] for at in range(len(history["conversations"][n]["turns"]))
        ]
        talk.subjects |= {firsts[number] + at: subject for number, at in each.get("turns", whole)}
    said = [(firsts[e["conversation"]] + e["turn"], e["said"]) for e in history["readings"] if "said" in e]
    talk.readings = {s for s in talk.sentences for turn, words in said if s.turn == turn and words in s.text}
    return talk


def read_lines(embed: Embed) -> Iterator[Talk]:
    """A talk for each heading, with a short conversation for each line. Some have a greeting or a reply."""
    under: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("training.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = under[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    replies, greetings, random = under.pop(_REPLIES), under["routine: short greetings"], Random(0)
    for heading, lines in under.items():
        talk, subject = Talk(), Subject(embed([heading.removeprefix(_PLAIN)]))
        for line in lines:
            before = [("U", random.choice(greetings))] * (random.random() < 0.2)
            after = [("A", random.choice(replies))] * (random.random() < 0.5)
            after += [("U", random.choice(under["routine: goodbyes"]))] * (random.random() < 0.2)
            turn = talk.add([*before, ("U", line), *after], embed) + len(before)
            if not heading.startswith(_ROUTINE):
                talk.subjects[turn] = subject
        yield talk
