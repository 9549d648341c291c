"""How much of what shows over time is found in invented histories of six months.

python -m tests.benchmarks.over_time [--set tuning] [--show] [--only-themes]

Each file in histories/ has one person's conversations, every reading that they give and every theme, by the
conversation's place in the list. They are model-written and model-labelled.
"""

import argparse
import json
import os
from datetime import datetime
from pathlib import Path

import django

from tests.benchmarks.planted_readings import report_readings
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
    report_readings(histories, snapshots_of, show=options.show)


if __name__ == "__main__":
    main()
