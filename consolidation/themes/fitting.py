"""Fitting the weights by which themes are found and named. The same examples give the same weights.

The scorers learn from talk that the space has not seen, as they will be given such talk in use.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from consolidation.themes.examples import Subject, Talk, read_history, read_lines
from consolidation.themes.finding import WEIGHTS, ThemeFinder
from consolidation.themes.grouping import Group, Links, branches_of, group_signs
from consolidation.themes.naming import Embed, candidates, name_signs
from consolidation.themes.network import Network, fit_network
from consolidation.themes.pairs import pair_signs
from consolidation.themes.space import Space, unit
from consolidation.themes.stretches import (
    Stretch,
    join_turns,
    sentence_signs,
    stretch_signs,
    stretches_of,
    turn_signs,
    turns_of,
)
from memory.over_time.themes import LEAST_CONVERSATIONS
from memory.providers.embedder import Vectors, local_embedder
from memory.providers.logistic import fit_logistic
from memory.screening.topics.classifier import pack

_FOLDS = 8
_DECAY = 1.0
_AXES = 64
_SHRINKAGE = 3.0
_LANDMARKS = 150
# Subjects of different writers whose headings are this near may be one, and are not put together.
_ALIKE = 0.35
_MADE_UP = 90
_PAIR_DECAY, _GROUP_DECAY, _NAME_DECAY = 0.001, 0.002, 0.002

Labelled = list[tuple[Stretch, Subject | None]]


class Sample(NamedTuple):
    """What one person might have said, with the space that is to judge it."""

    labelled: Labelled
    space: Space
    for_pairs: float = 1
    for_groups: float = 1
    """How much it counts in fitting each scorer."""

    @property
    def stretches(self) -> list[Stretch]:
        return [stretch for stretch, _ in self.labelled]


def fit_themes(paths: Sequence[Path]) -> Path:
    embed = remembering_embedder()
    histories = [read_history(json.loads(path.read_text(encoding="utf-8")), embed) for path in paths]
    save(fit_finder(histories, list(read_lines(embed)), embed))
    return WEIGHTS


def save(finder: ThemeFinder) -> None:
    stored = {
        part: {name: _packed(numbers) for name, numbers in arrays._asdict().items()}
        for part, arrays in vars(finder).items()
    }
    WEIGHTS.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


def _packed(numbers: Vectors) -> dict[str, object]:
    """The large arrays can do with two digits."""
    if numbers.size > 5000:
        return pack(numbers)
    return {"unit": 0.0001, "rows": [" ".join(map(str, row)) for row in np.rint(numbers * 1e4).astype(int)]}


def remembering_embedder() -> Embed:
    vector = cache(lambda text: local_embedder().embed([text])[0])
    return lambda texts: np.array([vector(text) for text in texts])


def fit_finder(histories: Sequence[Talk], lines: Sequence[Talk], embed: Embed) -> ThemeFinder:
    samples: list[Sample] = []
    whole: list[Sample] = []
    for fold in range(_FOLDS):
        # Neighbouring histories are one writer's, so they are held out together.
        held = histories[fold * len(histories) // _FOLDS : (fold + 1) * len(histories) // _FOLDS]
        held_lines = lines[fold::_FOLDS]
        space = fit_space([e for e in histories if e not in held], [e for e in lines if e not in held_lines])
        people, short = ([_labelled(talk, space) for talk in talks] for talks in (held, held_lines))
        whole += [Sample(each, space) for each in (*people, *short)]
        samples += _samples(people, short, space, Random(fold))
    pairs, linked = fit_pairs(samples)
    groups = fit_groups(samples, linked)
    return ThemeFinder(fit_space(histories, lines), pairs, groups, fit_names(whole, embed))


def fit_space(histories: Sequence[Talk], lines: Sequence[Talk]) -> Space:
    talks = [*histories, *lines]
    said = [(talk, sentence) for talk in talks for sentence in talk.sentences if sentence.by_person]
    wanted = [sentence.turn in talk.subjects and sentence not in talk.readings for talk, sentence in said]
    sentence_matters = _regress(sentence_signs([sentence for _, sentence in said]), wanted)
    turns = {talk: turns_of(talk.sentences, sentence_matters) for talk in talks}
    goes_on = _fit_goes_on({talk: turns[talk] for talk in talks if len(turns[talk]) > 1})
    known = [(s, talk.subject_of(s)) for talk in talks for s in join_turns(turns[talk], goes_on)]
    signs = stretch_signs([stretch for stretch, _ in known])
    subjects = _by_subject(known)
    themes = {each for each in subjects if len(Group(subjects[each]).conversations) >= LEAST_CONVERSATIONS}
    matters = _regress(signs, [subject is not None for _, subject in known])
    # Only whole histories show what people come back to and what they do not.
    numbers = {number for talk in histories for number in talk.conversations}
    rows = [row for row, (stretch, _) in enumerate(known) if stretch.conversation in numbers]
    lasts = _regress(signs[rows], [known[row][1] in themes for row in rows])
    return Space(sentence_matters, goes_on, matters, lasts, *_fit_axes(subjects))


def _regress(signs: Vectors, wanted: Sequence[bool]) -> Vectors:
    inputs = np.insert(signs.astype(np.float64), signs.shape[1], 1, axis=1)
    weights = fit_logistic(inputs, np.array(wanted, float), np.full(inputs.shape[1], _DECAY))
    return weights[None].astype(np.float32)


def _fit_goes_on(turns: dict[Talk, list[Stretch]]) -> Vectors:
    rows, wanted = [], []
    for talk, said in turns.items():
        for (last, turn), signs in zip(pairwise(said), turn_signs(said), strict=True):
            before, after = talk.subject_of(last), talk.subject_of(turn)
            if last.conversation == turn.conversation and (before or after):
                rows.append(signs)
                wanted.append(before is after)
    return _regress(np.array(rows), wanted)


def _fit_axes(subjects: dict[Subject, list[Stretch]]) -> tuple[Vectors, Vectors, Vectors]:
    """Discriminant analysis. A subject's headings count among its tellings, so that names can be placed."""
    told = [np.array([each.vector for each in stretches]) for stretches in subjects.values()]
    headings = unit(np.array([subject.headings.mean(axis=0) for subject in subjects]))
    centres = np.array([np.vstack(told).mean(axis=0), headings.mean(axis=0)])
    classes = [
        np.vstack([rows - centres[0], name - centres[1]]) for rows, name in zip(told, headings, strict=True)
    ]
    means = np.array([rows.mean(axis=0) for rows in classes])
    within = np.vstack([rows - mean for rows, mean in zip(classes, means, strict=True)]).astype(np.float64)
    spreads, directions = np.linalg.eigh(within.T @ within / len(within))
    whitening = directions / np.sqrt(spreads + _SHRINKAGE * spreads.mean())
    _, _, turned = np.linalg.svd(means @ whitening, full_matrices=False)
    axes = (turned[:_AXES] @ whitening.T).astype(np.float32)
    return centres, axes, _landmarks(unit(means @ axes.T))


def _landmarks(places: Vectors) -> Vectors:
    """By k-means, from places spread evenly through the list."""
    found = places[np.linspace(0, len(places) - 1, min(_LANDMARKS, len(places))).astype(int)]
    for _ in range(10):
        nearest = (places @ found.T).argmax(axis=1)
        found = unit((nearest == np.arange(len(found))[:, None]).astype(np.float32) @ places + 0.01 * found)
    return found


def _labelled(talk: Talk, space: Space) -> Labelled:
    return [(stretch, talk.subject_of(stretch)) for stretch in stretches_of(talk.sentences, space)]


def _by_subject(labelled: Labelled) -> dict[Subject, list[Stretch]]:
    found = defaultdict(list)
    for stretch, subject in labelled:
        if subject:
            found[subject].append(stretch)
    return found


def _samples(people: list[Labelled], short: list[Labelled], space: Space, random: Random) -> Iterator[Sample]:
    """Besides whole histories: parts of them, long ones, and people who are made up of others' subjects."""
    for labelled in people:
        yield Sample(labelled, space, 8, 8)
        yield Sample(_some(labelled, random.randint(3, 8), random), space, 2, 1)
    for _ in range(len(people) // 6):
        yield Sample(_shuffled(_unlike(people, random.randint(2, 8), random), random), space, 4, 1)
    routine = [each for each in short if each and not _by_subject(each)]
    for source, emphasis in ((people, 1), (short, 2.5)):
        subjects: list[Labelled] = [
            [(stretch, subject) for stretch in stretches]
            for labelled in source
            for subject, stretches in _by_subject(labelled).items()
        ]
        for _ in range(_MADE_UP):
            yield Sample(_among_others(subjects, routine, random), space, emphasis, emphasis)
            # Every history has a theme, so these are what teach that someone may have none.
            times = random.choice((1, 1, 2))
            told = _unlike(subjects, random.randint(2, 14 // times), random)
            none = _shuffled([_some(each, times, random) for each in told], random)
            yield Sample(none, space, emphasis * times / 2, emphasis * times)


def _among_others(subjects: Sequence[Labelled], routine: Sequence[Labelled], random: Random) -> Labelled:
    """Up to two themes, among routine and things that are told once or twice. Some are said word for word."""
    themes, told = random.choice((0, 1, 1, 2)), []
    for each in random.sample(routine, min(random.randint(0, 2), len(routine))):
        some = _some(each, random.randint(1, 4), random)
        told += [_repeated(pair, random.choice((1, 1, 1, 4)), random) for pair in some]
    for at, each in enumerate(_unlike(subjects, themes + random.choice((0, 0, 1, 3, 5, 8, 12)), random)):
        if at < themes and random.random() < 0.15:
            told.append(_repeated(random.choice(each), random.randint(3, 4), random))
        else:
            told.append(_some(each, random.choice((3, 3, 4, 5, 12) if at < themes else (1, 1, 1, 2)), random))
    return _shuffled(told, random)


def _repeated(pair: tuple[Stretch, Subject | None], times: int, random: Random) -> Labelled:
    """The same words in that many conversations."""
    stretch, subject = pair
    return [
        (
            replace(stretch, sentences=[(replace(s, conversation=number), w) for s, w in stretch.sentences]),
            subject,
        )
        for number in [random.getrandbits(60) for _ in range(times)]
    ]


def _shuffled(parts: Sequence[Labelled], random: Random) -> Labelled:
    """Their conversations, mixed together, with each part's own in their order."""
    days: dict[int, float] = {}
    for part in parts:
        numbers = sorted({stretch.conversation for stretch, _ in part})
        days |= zip(numbers, sorted(random.random() for _ in numbers), strict=True)
    return sorted((pair for part in parts for pair in part), key=lambda pair: days[pair[0].conversation])


def _some(labelled: Labelled, count: int, random: Random) -> Labelled:
    """That many of its conversations."""
    numbers = sorted({stretch.conversation for stretch, _ in labelled})
    kept = random.sample(numbers, min(count, len(numbers)))
    return [pair for pair in labelled if pair[0].conversation in kept]


def _unlike(choices: Sequence[Labelled], count: int, random: Random) -> list[Labelled]:
    """Up to that many, of which no two may share a subject."""
    found: list[Labelled] = []
    taken: list[Vectors] = []
    for each in random.sample(choices, min(len(choices), 4 * count)):
        headings = [subject.headings[0] for subject in _by_subject(each)]
        is_new = all(one @ other < _ALIKE for one in headings for other in taken)
        if len(found) < count and is_new:
            found.append(each)
            taken += headings
    return found


def fit_pairs(samples: Sequence[Sample]) -> tuple[Network, list[Links]]:
    """The scorer, and what it makes of each sample."""
    signs, wanted, emphasis = {}, [], []
    for at, sample in enumerate(samples):
        if (size := len(sample.labelled)) > 1:
            signs[at] = pair_signs(sample.stretches, sample.space)
            subjects = [subject for _, subject in sample.labelled]
            pairs = [(one, other) for row, one in enumerate(subjects, 1) for other in subjects[row:]]
            wanted += [one is not None and one is other for one, other in pairs]
            emphasis += [sample.for_pairs / size] * len(pairs)
    scorer = _fit(signs.values(), wanted, emphasis, _PAIR_DECAY)
    odds = [
        scorer.log_odds(signs[at]) if at in signs else np.zeros(0, np.float32) for at in range(len(samples))
    ]
    return scorer, [
        Links.from_pairs(sample.stretches, each) for sample, each in zip(samples, odds, strict=True)
    ]


def fit_groups(samples: Sequence[Sample], linked: Sequence[Links]) -> Network:
    signs, wanted, emphasis = [], [], []
    for sample, links in zip(samples, linked, strict=True):
        if branches := branches_of(links):
            signs.append(group_signs(links, branches, sample.space))
            subjects = _by_subject(sample.labelled).values()
            wanted += [
                max((_match(links.group(rows), e) for e in subjects), default=0) for rows, _ in branches
            ]
            emphasis += [sample.for_groups] * len(branches)
    return _fit(signs, wanted, emphasis, _GROUP_DECAY)


def _match(group: Group, subject: Sequence[Stretch]) -> float:
    """1 if it is the subject's talk, less as they differ, and 0 if they share too little to be one theme."""
    shared = len(Group([each for each in subject if each in group.stretches]).conversations)
    mine, theirs = len(group.conversations), len(Group(list(subject)).conversations)
    if shared < LEAST_CONVERSATIONS or 2 * shared <= max(mine, theirs):
        return 0
    purity = sum(each in subject for each in group.stretches) / len(group.stretches)
    return float((shared / theirs) ** 0.5 * purity**0.5)


def fit_names(samples: Sequence[Sample], embed: Embed) -> Network:
    """A name is good as far as it means what the writer called the subject."""
    signs, wanted = [], []
    for sample in samples:
        for subject, stretches in _by_subject(sample.labelled).items():
            if len(stretches) > 1 and (found := candidates(group := Group(stretches[:6]))):
                vectors = embed([each.text for each in found])
                signs.append(name_signs(group, found, vectors, sample.space))
                # A label that is nearly right misleads, where a phrase of theirs is only vague.
                least = np.array([0.35 if each.is_label else 0.25 for each in found])
                likeness = (vectors @ subject.headings.T).mean(axis=1)
                wanted += np.clip((likeness - least) / (0.8 - least), 0, 1).tolist()
    return _fit(signs, wanted, [1] * len(wanted), _NAME_DECAY)


def _fit(
    signs: Iterable[Vectors], wanted: Sequence[float], emphasis: Sequence[float], decay: float
) -> Network:
    return fit_network(
        np.vstack(list(signs)), np.array(wanted, np.float32), np.array(emphasis, np.float32), decay
    )
