"""How much of what shows over time is found in invented histories of six months.

python -m tests.benchmarks.over_time [--set tuning] [--show] [--only-themes]

Each file in histories/ has one person's conversations, every reading that they give and every theme, by the
conversation's place in the list. They are model-written and model-labelled.
"""

import argparse
import json
import math
import os
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import django

from tests.benchmarks.planted_themes import report_themes

HISTORIES = Path(__file__).with_name("histories")
ROLES = {"U": "user", "A": "assistant"}


def load_histories(name):
    """`name` is "tuning" or "held_out"."""
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(HISTORIES.glob(f"{name}_*.json"))]


def snapshots_of(history):
    """Each conversation as a learner is given it, with an empty store."""
    from consolidation.learners.interface import SaidTurn, Snapshot
    from memory.roles import preset

    for conversation in history["conversations"]:
        at = datetime.fromisoformat(conversation["at"])
        turns = [SaidTurn(n, ROLES[who], text, at) for n, (who, text) in enumerate(conversation["turns"])]
        yield Snapshot(preset(history["role"]), turns)


def series_in(history):
    """By the code that a worker runs, short of the database. A reading's id is its conversation and place."""
    from consolidation.known_series import Point, known_series
    from consolidation.learners.builtin import BuiltInLearner
    from consolidation.pipeline import checked_proposal
    from memory.over_time.series import Reading, sort_into_series

    readings = []
    for number, snapshot in enumerate(snapshots_of(history)):
        at = snapshot.turns[0].said_at
        points = [
            Point(series.name, series.unit, series.values()[each.id], each.unit, each.at)
            for series in sort_into_series(readings)
            for each in series.readings
        ]
        snapshot = replace(snapshot, series=known_series(points, at))
        for place, new in enumerate(checked_proposal(BuiltInLearner(), snapshot).readings):
            ago = at.date() - new.on if new.on else timedelta()
            readings.append(Reading((number, place), at - ago, new.name, new.value, new.unit))
    return sort_into_series(readings)


def is_same(label, value, series):
    """Whether the value that the series shows is the labelled one. A word such as "steps" is no unit."""
    wanted = series.value_of(label["value"], label["unit"])
    return math.isclose(label["value"] if wanted is None else wanted, value, rel_tol=0.005)


def score_readings(history, *, show):
    """Each labelled series is paired with at most one that was found: the one with most of its readings."""
    left, matched, counts = list(history["readings"]), [], Counter(labelled=len(history["readings"]))
    for series in series_in(history):
        for (conversation, _), value in series.values().items():
            alike = (e for e in left if e["conversation"] == conversation and is_same(e, value, series))
            if label := next(alike, None):
                left.remove(label)
            matched.append((series.name, label and label["series"], conversation, value))
    pairs = {}
    for (found, labelled), _ in Counter(each[:2] for each in matched if each[1]).most_common():
        if found not in pairs and labelled not in pairs.values():
            pairs[found] = labelled
    for found, labelled, conversation, value in matched:
        if labelled and found not in pairs:
            verdict = "apart"
        else:
            verdict = "right" if labelled and pairs[found] == labelled else "wrong"
        counts.update([verdict, "kept"])
        if show and verdict != "right":
            print(history["id"], verdict, found, value, history["conversations"][conversation]["turns"])
    for label in left if show else ():
        print(history["id"], "missed", label, history["conversations"][label["conversation"]]["turns"])
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    parser.add_argument("--only-themes", action="store_true")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()
    histories = load_histories(options.set)
    report_themes(histories, show=options.show)
    if options.only_themes:
        return
    counts = sum((score_readings(history, show=options.show) for history in histories), Counter())
    labelled, kept = counts["labelled"], counts["kept"]
    print(f"{len(histories)} histories, {labelled} readings labelled, {kept} kept")
    print(f"In the right series: {counts['right']} ({counts['right'] / labelled:.1%} of those labelled)")
    print(f"True, but in a series apart from the rest: {counts['apart']}")
    print(f"Wrong: {counts['wrong']} ({counts['wrong'] / kept:.1%} of those kept)")


if __name__ == "__main__":
    main()
