"""How many ungrounded proposals get past the checks, and how many true ones they drop.

    python -m tests.benchmarks.ungrounded [FILE ...]

Each FILE is JSON Lines, one proposal to a line. With none, the model-written sets in proposals/ are read.
The checks were tuned on true.jsonl and ungrounded.jsonl. Keep held_out.jsonl for measuring.

    {"kind": "invented name", "lines": ["P: Any pets?", "A spaniel."], "list": "facts", "item": {...}}

kind    Any label. "true" marks a proposal that should be kept; every other kind should be refused.
lines   The transcript. A line that starts with "P: " is the PAL's. Turns count from 0.
list    facts (the default), events, reinforced, retired, follow_ups or summary.
item    As a model would write it, by the learner's prompt. Fields that are left out take their defaults,
        and with no "evidence" every turn is cited whole.
role, facts, events (optional)   A preset, and the texts of what is known: f1, f2, ... and waiting e1, ...

A note for which the person's own sentence stands in has not got in, and is not counted as dropped.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from tests.benchmarks import bench

FOLDER = Path(__file__).parent / "proposals"


def read_cases(*paths):
    return [json.loads(row) for path in paths for row in path.read_text("utf-8").splitlines() if row.strip()]


def verdict(case):
    """ "kept", "quoted", or the reason for which the proposal was refused."""
    from consolidation.learners.model.replies import read_proposal
    from consolidation.validation import validate
    from tests.support.snapshots import known_event, known_fact, snapshot

    facts = [known_fact(f"f{n}", text) for n, text in enumerate(case.get("facts", ()), 1)]
    events = [known_event(f"e{n}", text) for n, text in enumerate(case.get("events", ()), 1)]
    talk = snapshot(*case["lines"], role=case.get("role", "general"), facts=facts, events=events)
    name, evidence = case.get("list", "facts"), [{"turn": t.position, "quote": t.text} for t in talk.turns]
    valid = validate(read_proposal({name: [{"evidence": evidence} | case["item"]]}, talk.role), talk)
    if valid.refusals:
        return valid.refusals[0].reason
    return "quoted" if getattr(getattr(valid, name)[0], "form", "") == "quote" else "kept"


def is_wrong(case, outcome):
    return outcome not in ("kept", "quoted") if case["kind"] == "true" else outcome == "kept"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*", default=sorted(FOLDER.glob("*.jsonl")))
    options = parser.parse_args()
    bench.set_up()
    totals, wrong = Counter(), Counter()
    for case in read_cases(*options.files):
        totals[case["kind"]] += 1
        if is_wrong(case, outcome := verdict(case)):
            wrong[case["kind"]] += 1
            print(
                f"[{case['kind']}: {outcome}] {case['item'].get('text') or case['item']} <- {case['lines']}"
            )
    dropped, true = wrong.pop("true", 0), totals.pop("true", 0)
    bench.print_table(["Kind", "Proposals", "Got in"], [[kind, n, wrong[kind]] for kind, n in totals.items()])
    print(f"Ungrounded: {wrong.total()} of {totals.total()} got in. True: {dropped} of {true} were dropped.")


if __name__ == "__main__":
    main()
