"""How much of what is said in a group is shared with it, by the built-in learner and the gate behind it.

    python -m tests.benchmarks.groups [--set tuning] [--misses]

Each sentence is a conversation of its own. It counts as shared if the group learns anything at all from it.
"""

import argparse
import os
import tomllib
from pathlib import Path

import django

SENTENCES = Path(__file__).with_name("group_sentences")
AIMS = {"private": "at most 1 in 100", "shared": "at least 80%"}


def learned_from(sentence):
    from consolidation.learners.builtin.learner import BuiltInLearner
    from consolidation.pipeline import checked_proposal
    from tests.support.snapshots import snapshot

    proposal = checked_proposal(BuiltInLearner(), snapshot(sentence, group="group"))
    return [item.text for item in (*proposal.facts, *proposal.events)]


def measure(name, show_misses):
    labelled = tomllib.loads((SENTENCES / f"{name}.toml").read_text(encoding="utf-8"))
    for label, aim in AIMS.items():
        notes = {
            line: learned_from(line) for line in filter(None, map(str.strip, labelled[label].splitlines()))
        }
        for sentence, learned in notes.items():
            if show_misses and bool(learned) != (label == "shared"):
                print(f"  {sentence} -> {learned}")
        count = sum(map(bool, notes.values()))
        print(f"{label:8}{count:4} of {len(notes)} shared ({count / len(notes):.0%}); the aim is {aim}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--set", default="held_out", choices=sorted(path.stem for path in SENTENCES.iterdir())
    )
    parser.add_argument("--misses", action="store_true", help="print the sentences behind the figures")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()
    measure(options.set, options.misses)


if __name__ == "__main__":
    main()
