"""The time of one append, against the real `manage.py start`: early, late, and with many topics.

    python -m tests.benchmarks.appends

The calls take turns and say the same things, so that the machine's ups and downs fall on all alike. No line
is said twice in a call. It fails if a median is more than 1.5 times that of a call's first turns.
"""

import argparse
import statistics
import sys
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.serving import Connection, say, scratch_folder, service_in

AIM = 1.5
WARM_UP = 10
TOPICS = """health, money, religion, politics, my divorce, my ex, my father, my weight, drinking, gambling, \
the lawsuit, my salary, debt, therapy, medication, pregnancy, the funeral, my landlord, immigration, dating, \
school grades, my boss, the accident, smoking, my brother Tom, the inheritance, prison, the army, surgery, \
my diet, taxes, the wedding, my neighbours, football, the election, church, my old job, the miscarriage, \
insomnia, the mortgage, my stepmother, bullying, my age, the adoption, drugs, the break-in, my accent, \
the redundancy, my car, Aunt Philippa""".split(", ")  # noqa: SIM905


def script(first, count):
    """Everyday talk, with the PAL speaking every other turn."""
    rows = Path(__file__).with_name("everyday_talk.txt").read_text().splitlines()
    lines = [line for row in rows if not row.startswith("#") for line in row.split(" | ")[1:]]
    return [
        {"role": "assistant" if number % 2 else "user", "content": f"{line} That makes {number}."}
        for number, line in enumerate(islice(cycle(lines), first, first + count), first)
    ]


def open_call(connection, name, *, turns=0, topics=0):
    start = {"pal_id": "guide", "participant_tag": name, "conversation_id": name}
    _, started = connection.request("POST", "/v2/conversations", start)
    for topic in TOPICS[:topics]:
        connection.expect(
            "POST", f"/v2/memory-stores/{started['memory_store_id']}/off-limits", {"topic": topic}
        )
    path = f"/v2/conversations/{name}/messages"
    for first in range(0, turns, 500):
        connection.expect("POST", path, {"messages": script(first, min(500, turns - first))})
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=5000, help="the length of the long call")
    parser.add_argument("--topics", type=int, default=len(TOPICS), help=f"{len(TOPICS)} at most")
    parser.add_argument("--appends", type=int, default=100, help="how many to time in each call")
    given = parser.parse_args()
    bench.set_up(folder := scratch_folder("appends"))
    api = bench.client(fresh=False)
    with service_in(folder) as service, closing(Connection(service.port, api.secret)) as connection:
        say("Filling the calls")
        calls = {
            f"At turn {given.turns:,}": open_call(connection, "long", turns=given.turns),
            f"With {given.topics} topics": open_call(connection, "topics", topics=given.topics),
        }
        times = {name: [] for name in ("In a call's first ten turns", *calls)}
        for number, message in enumerate(script(given.turns, WARM_UP + given.appends)):
            if number % 10 == 0:
                calls["In a call's first ten turns"] = open_call(connection, f"new-{number}")
            for name, path in calls.items():
                began = time.perf_counter()
                connection.expect("POST", path, {"messages": [message]})
                times[name].append(1000 * (time.perf_counter() - began))

    medians = {name: statistics.median(values[WARM_UP:]) for name, values in times.items()}
    first = next(iter(medians.values()))
    rows = [[name, median, f"{median / first:.2f}", AIM] for name, median in medians.items()]
    bench.print_table(["An append", "Median, ms", "Times the first", "Aim, at most"], rows)
    sys.exit("An aim is missed." if max(medians.values()) > AIM * first else 0)


if __name__ == "__main__":
    main()
