"""The time of a 1,000-token window, against the real `manage.py start`, in a short call and a long one.

    python -m tests.benchmarks.window_speed PATH

PATH is the real talk of tests.benchmarks.real_talk. The calls take turns, so that the machine's ups and downs
fall on both alike. It fails if the long call's median is more than 1.5 times the short one's.
"""

import argparse
import random
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.serving import Connection, say, scratch_folder, service_in
from tests.benchmarks.window import TURNS, real_calls

AIM = 1.5
WARM_UP = 5


def medians(get, paths, count):
    times = {path: [] for path in paths}
    for _ in range(WARM_UP + count):
        for path in paths:
            began = time.perf_counter()
            get(path)
            times[path].append(1000 * (time.perf_counter() - began))
    return [statistics.median(each[WARM_UP:]) for each in times.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--turns", type=int, default=5000, help="the length of the long call")
    parser.add_argument("--requests", type=int, default=100, help="how many to time in each call")
    given = parser.parse_args()
    bench.set_up(folder := scratch_folder("window-speed"), cache_vectors=False)
    from consolidation.window.selecting import select_for_one_call
    from tests.support.api import ok

    api, paths = bench.client(fresh=False), []
    ((_, talk),) = real_calls(given.path, 1, random.Random(0), given.turns)
    say("Filling the calls")
    for said in (talk[-TURNS:], talk):
        call = api.person(f"caller-{len(paths)}").start()
        for first in range(0, len(said), 500):
            ok(api.post(f"{call.url}/messages", {"messages": said[first : first + 500]}))
        paths.append(f"{call.url}/window?max_tokens=1000")
    rows = [["No worker has run (in process)", *medians(lambda path: ok(api.get(path)), paths, 20)]]
    say("Reading them as a worker does")
    while select_for_one_call():
        pass
    with service_in(folder) as service, closing(Connection(service.port, api.secret)) as connection:
        rows.append(["Kept up", *medians(lambda path: connection.expect("GET", path), paths, given.requests)])

    headings = ["Summary", f"{TURNS} turns, ms", f"{given.turns:,} turns, ms", "Ratio", "Aim, at most"]
    bench.print_table(headings, [[*row, f"{row[2] / row[1]:.2f}", AIM] for row in rows])
    sys.exit("An aim is missed." if any(long > AIM * short for _, short, long in rows) else 0)


if __name__ == "__main__":
    main()
