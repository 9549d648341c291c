"""Scoring the built-in learner's readings against a history's labels, for `tests.benchmarks.over_time`."""

import math
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

WELL_NAMED = 0.7
"""The likeness of a series' name to its label's, unless they are one name to the product."""


def series_in(snapshots):
    """By the code that a worker runs, short of the database. A reading's id is its conversation and place."""
    from consolidation import second_look
    from consolidation.known_series import Point, known_series
    from consolidation.learners.builtin import BuiltInLearner
    from consolidation.learners.interface import Exchange, KnownSeries
    from consolidation.pipeline import checked_proposal
    from memory.over_time.series import Reading, sort_into_series

    readings, words, own = [], {}, {}

    def points():
        return [
            Point(series.name, series.unit, series.values()[each.id], each.unit, each.at, each.id)
            for series in sort_into_series(readings)
            for each in series.readings
        ]

    def in_store(number):
        others, at = [p for p in points() if p.id[0] != number], snapshots[number].turns[0].said_at
        said_before = [
            Exchange(before.text if before and before.role == "assistant" else "", turn.text)
            for earlier in snapshots[:number]
            for before, turn in pairwise([None, *earlier.turns])
            if turn.role == "user"
        ]
        series = known_series(others, at, lambda ids: words)
        return replace(snapshots[number], series=series, said_before=said_before)

    def keep(number, found):
        at = snapshots[number].turns[0].said_at
        for new in found:
            id, ago = (number, len(readings)), at.date() - new.on if new.on else timedelta()
            readings.append(Reading(id, at - ago, new.name, new.value, new.unit))
            own[id] = new.citations
            words[id] = " ".join(cited.quote for cited in new.citations)

    def is_theirs(number, cited):
        return snapshots[number].turns[cited.position].role == "user"

    for number in range(len(snapshots)):
        keep(number, checked_proposal(BuiltInLearner(), in_store(number)).readings)
        older = {point.name for point in points() if point.id[0] != number}
        opened = [KnownSeries(p.name, p.unit, [p.value]) for p in points() if p.name not in older]
        said = [(n, t.text) for n in reversed(range(number)) for t in snapshots[n].turns if t.role == "user"]
        for other in sorted(second_look.worth_a_look(said, opened)) if opened else ():
            # Nothing is added from words of the person's that a reading already rests on.
            held = [cited for id in own if id[0] == other for cited in own[id] if is_theirs(other, cited)]
            missed = second_look.missed_readings(in_store(other), opened)
            keep(
                other, [new for new in missed if not any(overlap(a, b) for a in new.citations for b in held)]
            )
    return sort_into_series(readings)


def overlap(one, other):
    first, second = sorted((one, other), key=lambda cited: cited.start)
    return one.position == other.position and second.start < first.start + len(first.quote)


def is_same(label, value, series):
    """Whether the value that the series shows is the labelled one. A word such as "steps" is no unit."""
    wanted = series.value_of(label["value"], label["unit"])
    return math.isclose(label["value"] if wanted is None else wanted, value, rel_tol=0.005)


def is_well_named(found, labelled):
    from consolidation.learners.builtin.classifier import fixed_vector
    from memory.over_time.catalogue import key_of

    return key_of(found) == key_of(labelled) or fixed_vector(found) @ fixed_vector(labelled) >= WELL_NAMED


def score_readings(history, found, *, show):
    """Each labelled series is paired with at most one that was found: the one with most of its readings."""
    left, matched, counts = list(history["readings"]), [], Counter(labelled=len(history["readings"]))
    for series in found:
        for (conversation, _), value in series.values().items():
            alike = (e for e in left if e["conversation"] == conversation and is_same(e, value, series))
            if label := next(alike, None):
                left.remove(label)
            matched.append((series.name, label and label["series"], conversation, value))
    pairs = {}
    for (name, labelled), _ in Counter(each[:2] for each in matched if each[1]).most_common():
        if name not in pairs and labelled not in pairs.values():
            pairs[name] = labelled
            counts.update(paired=1, well_named=int(is_good := is_well_named(name, labelled)))
            if show and not is_good:
                print(history["id"], "named", repr(name), "for", repr(labelled))
    for name, labelled, conversation, value in matched:
        if labelled and name not in pairs:
            verdict = "apart"
        else:
            verdict = "right" if labelled and pairs[name] == labelled else "wrong"
        counts.update([verdict, "kept"])
        if show and verdict != "right":
            print(history["id"], verdict, name, value, history["conversations"][conversation]["turns"])
    for label in left if show else ():
        print(history["id"], "missed", label, history["conversations"][label["conversation"]]["turns"])
    return counts


def report_readings(histories, snapshots_of, *, show):
    scores = (score_readings(each, series_in(list(snapshots_of(each))), show=show) for each in histories)
    counts = sum(scores, Counter())
    labelled, kept = counts["labelled"], counts["kept"]
    print(f"{len(histories)} histories, {labelled} readings labelled, {kept} kept")
    print(f"In the right series: {counts['right']} ({counts['right'] / labelled:.1%} of those labelled)")
    print(f"True, but in a series apart from the rest: {counts['apart']}")
    print(f"Wrong: {counts['wrong']} ({counts['wrong'] / kept:.1%} of those kept)")
    print(f"Series named much as they are labelled: {counts['well_named']} of {counts['paired']}")
