"""Fitting `scoring`'s weights to the stores in training/. It has no random step.

In those files, "== role" starts a store, "--" a conversation, and "P: " or "U: " a turn. [[!This]] is the
plain statement of something private, [[this]] is another mention, and [[~this]] may be taken either way.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from memory.forgetting.related.scoring import WEIGHTS, Subject
from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import fit_logistic
from memory.search.passages import statements
from memory.text.spans import Span

STATEMENT, MENTION, EITHER = "!", "", "~"
_MARK = re.compile(r"\[\[([!~]?)(.*?)\]\]")
# A unit vector's numbers are small beside the other features.
_VECTOR_SCALE = 3.0
_PRIVATE_SHARE = 0.95


@dataclass
class MarkedTurn:
    role: str
    text: str = ""
    marks: list[tuple[str, Span]] = field(default_factory=list)


@dataclass
class MarkedStore:
    role: str
    conversations: list[list[MarkedTurn]]

    @property
    def persons_turns(self) -> list[MarkedTurn]:
        return [turn for turns in self.conversations for turn in turns if turn.role == "user"]

    def marked(self, kind: str) -> list[str]:
        return [span.of(t.text) for t in self.persons_turns for mark, span in t.marks if mark == kind]


def read_stores(path: Path) -> list[MarkedStore]:
    stores: list[MarkedStore] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            stores.append(MarkedStore(line[3:], []))
        elif line == "--":
            stores[-1].conversations.append([])
        elif line.startswith(("P: ", "U: ")):
            turn = MarkedTurn("user" if line[0] == "U" else "assistant")
            *parts, rest = _MARK.split(line[3:])
            for before, kind, words in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
                start = len(turn.text + before)
                turn.marks.append((kind, Span(start, start + len(words))))
                turn.text += before + words
            turn.text += rest
            stores[-1].conversations[-1].append(turn)
    return stores


def _examples(store: MarkedStore) -> Iterator[tuple[str, bool, bool]]:
    """The person's sentences: each with whether it follows the statement, and whether it is a mention."""
    for turn in store.persons_turns:
        ends = [span.end for kind, span in turn.marks if kind == STATEMENT]
        mentions = [span for kind, span in turn.marks if kind == MENTION]
        for span in (*mentions, *statements(turn.text, Span(0, len(turn.text)))):
            if span in mentions or not any(span.overlaps(marked) for _, marked in turn.marks):
                yield span.of(turn.text), any(0 <= span.start - end <= 2 for end in ends), span in mentions


def fit(stores: list[MarkedStore]) -> dict[str, str | float]:
    embed = local_embedder().embed
    rows: list[list[float]] = []
    wanted: list[bool] = []
    stated: list[Vectors] = []
    for store, another in zip(stores, [*stores[1:], stores[0]], strict=True):
        subject = Subject(store.marked(STATEMENT), embed(store.marked(STATEMENT)))
        stated.append(subject.vectors[0])
        # Someone else's secret stands for a second private matter in the same store.
        examples = [*dict.fromkeys(_examples(store)), (another.marked(MENTION)[0], False, False)]
        for (text, follows, is_mention), vector in zip(
            examples, embed([e[0] for e in examples]), strict=True
        ):
            rows.append([*subject.features(text, vector, follows=follows), *vector * _VECTOR_SCALE])
            wanted.append(is_mention)
    inputs = np.array(rows)
    paired = inputs.shape[1] - len(stated[0])
    decay = np.where(np.arange(inputs.shape[1]) < paired, 0.01, 1.0)
    found = fit_logistic(inputs, np.array(wanted, float), decay)
    private = found[paired:] * _VECTOR_SCALE
    return {
        "pair": " ".join(f"{weight:.2f}" for weight in found[:paired]),
        "private": " ".join(f"{weight:.2f}" for weight in private),
        "private_from": round(float(np.quantile(np.array(stated) @ private, 1 - _PRIVATE_SHARE)), 2),
    }


def fit_related() -> Path:
    paths = sorted(WEIGHTS.with_name("training").glob("*.txt"))
    fitted = fit([store for path in paths for store in read_stores(path)])
    WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
    return WEIGHTS
