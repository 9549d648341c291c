"""How many of a long call's details its window holds.

    python -m tests.benchmarks.window PATH [--details tuning|studied|held_out] [--show N]

PATH is the real talk of tests.benchmarks.real_talk. Each call is 200 turns of it, with five details planted
at random in the first 60. The window is read twice: before any worker has run, and after. It fails if the
second holds less than 90% of the details.
"""

import argparse
import json
import lzma
import random
import sys
import tomllib
from collections import Counter
from itertools import cycle
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.serving import scratch_folder

AIM = 90
TURNS, EARLY, DETAILS_A_CALL = 200, 60, 5
SOURCES = ("msc", "realtalk", "annomi", "msc", "mathdial")


def real_calls(path, count, chance, turns=TURNS):
    """Each is from one source: a person's conversations in order, and then another's, until it is full."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        people = list(map(json.loads, lines))
    for source, _ in zip(cycle(SOURCES), range(count)):
        own, call = [person for person in people if person["id"].startswith(source)], []
        while len(call) < turns:
            talks = chance.choice(own)["conversations"]
            first = chance.randrange(len(talks)) if source == "realtalk" else 0
            call += [m for talk in talks[first:] for m in talk["messages"] if m["content"].strip()]
        yield source, [{"role": m["role"], "content": m["content"]} for m in call[:turns]]


def planted(call, details, chance):
    places = sorted(chance.sample(range(EARLY), len(details)), reverse=True)
    call = call[: TURNS - sum(len(detail["turns"]) for detail in details)]
    for place, detail in zip(places, details, strict=True):
        call[place:place] = detail["turns"]
    return call


def read_details(name):
    return tomllib.loads((Path(__file__).with_name("window_details") / f"{name}.toml").read_text())["details"]


def holds(window, detail):
    text = " ".join([window["summary"], *(message["content"] for message in window["messages"])]).lower()
    return all(words.lower() in text for words in detail["keys"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--details", choices=["tuning", "studied", "held_out"], default="held_out")
    parser.add_argument("--calls", type=int, default=20)
    parser.add_argument("--max-tokens", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=0, help="print this many windows, and what was missed")
    given = parser.parse_args()
    bench.set_up(scratch_folder("window"), cache_vectors=False)
    from consolidation.window.selecting import select_for_one_call
    from tests.support.api import ok

    api, chance, details = bench.client(fresh=False), random.Random(given.seed), read_details(given.details)
    chance.shuffle(details)
    supply, counts = cycle(details), {name: Counter() for name in ("Planted", "With no worker", "Held")}
    for number, (source, talk) in enumerate(real_calls(given.path, given.calls, chance)):
        own = [next(supply) for _ in range(DETAILS_A_CALL)]
        call = api.person(f"caller-{number}").start()
        ok(api.post(f"{call.url}/messages", {"messages": planted(talk, own, chance)}))
        before = ok(api.get(f"{call.url}/window", max_tokens=given.max_tokens))
        while select_for_one_call():
            pass
        after = ok(api.get(f"{call.url}/window", max_tokens=given.max_tokens))
        assert max(before["tokens"], after["tokens"]) <= given.max_tokens
        for detail in own:
            for counted, found in zip(
                counts.values(), (1, holds(before, detail), holds(after, detail)), strict=True
            ):
                counted.update(
                    dict.fromkeys(("All", f"Kind: {detail['kind']}", f"Among: {source}"), int(found))
                )
            if given.show and not holds(after, detail):
                print(f"Missed among {source}: {detail['turns']}")
        if number < given.show:
            print(f"\n{after['summary']}\n+ {len(after['messages'])} messages, {after['tokens']} tokens\n")

    rows = [[name, *(counted[name] for counted in counts.values())] for name in sorted(counts["Planted"])]
    bench.print_table(["Details", *counts], rows)
    sys.exit("The aim is missed." if 100 * counts["Held"]["All"] < AIM * counts["Planted"]["All"] else 0)


if __name__ == "__main__":
    main()
