"""Erasures that race a call's traffic, against the real `manage.py start`.

    python -m tests.benchmarks.erasure_races

Five clients search, append, recall, read the context, call tools and send the call again, while the workers
learn. Meanwhile the store is reset, or the call, store, person, PAL or group is erased. It fails on a 5xx, a
deadlock, an erasure that is refused, or a trace in any table, in the log or in a later answer.
"""

import argparse
import statistics
import sys
import time
from collections import Counter

from tests.benchmarks import bench
from tests.benchmarks.serving import Connection, say, scratch_folder, service_in

DEADLOCKS = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
# An idle connection reports its deadlocks within this time.
STATISTICS_SECONDS = 11


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--erasures", type=int, default=200)
    given = parser.parse_args()
    bench.set_up(folder := scratch_folder("erasure-races"))
    from tests.support.races import MARK, Race
    from tests.support.traces import in_database

    api, races = bench.client(fresh=False), []
    with service_in(folder) as service:
        for number in range(given.erasures):
            races.append(Race(lambda secret: Connection(service.port, secret), api.secret, number).run())
            if len(races) % 25 == 0:
                say(f"{len(races)} erasures")
        time.sleep(STATISTICS_SECONDS)
        deadlocks = service.sql(DEADLOCKS)[0][0]
        traces = [*in_database(MARK), *(["the log"] if MARK in service.log else [])]
        crashes = [line for line in service.log.splitlines() if '"exceptions"' in line]

    faults = sum((race.faults for race in races), Counter())
    statuses = [status for race in races for status in race.requests]
    times = [1000 * race.seconds for race in races]
    rows = [
        ["Erasures", len(races), ""],
        ["Requests that raced them", len(statuses), ""],
        ["Of those, 5xx", sum(status >= 500 for status in statuses), 0],
        ["Wrong answers, to those or to an erasure", faults.total(), 0],
        ["Deadlocks", deadlocks, 0],
        ["Crashes in the log", len(crashes), 0],
        ["Places with a trace", len(traces), 0],
        ["An erasure's median and longest time, ms", f"{statistics.median(times):.0f}, {max(times):.0f}", ""],
    ]
    bench.print_table(["Measure", "Figure", "Aim"], rows)
    if faults or deadlocks or traces or crashes:
        sys.exit(f"Faults: {dict(faults)}. Traces: {traces}. Crashes: {crashes[:3]}")


if __name__ == "__main__":
    main()
