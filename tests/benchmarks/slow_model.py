"""Learning with a model that takes ten seconds a call, against the real `manage.py start`.

    python -m tests.benchmarks.slow_model
    python -m tests.benchmarks.slow_model --memory-of ../older-checkout
    python -m tests.benchmarks.slow_model --baseline-mb 900

The model is scripted, on loopback. It fails if a conversation is lost or learned twice.
"""

import argparse
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psutil

from tests.benchmarks import bench
from tests.benchmarks.load import memory_of
from tests.benchmarks.serving import Connection, say, scratch_folder
from tests.support.faults import calls_in_flight, worker_calling
from tests.support.model_server import ModelServer, fact, learned, line, screened
from tests.support.service import CHECKOUT, Service, eventually

PENDING = "SELECT count(*) FROM memory_conversation WHERE status = 'pending'"
FINISHED = (
    "SELECT date_part('epoch', finished_at) FROM memory_consolidationrun "
    "WHERE job = 'learn' AND state = 'succeeded' AND finished_at > to_timestamp(%s) ORDER BY 1"
)
LEARNED_ONCE = (
    "SELECT count(*) FROM memory_conversation c WHERE status = 'consolidated' "
    "AND 2 = (SELECT count(*) FROM memory_profilefact WHERE store_id = c.store_id) "
    "AND 1 = (SELECT count(*) FROM memory_auditentry WHERE store_id = c.store_id "
    "AND action = 'conversation.consolidated')"
)
TALK = [
    "Hello again, this is caller {number}.",
    "Good to hear from you. What is new?",
    "I keep bees on my allotment. They swarmed twice this spring.",
    "That sounds like a lot of work. Did you catch them?",
    "One lot, yes. The others went over the railway line.",
    "A pity. And how is everything else?",
    "I am learning the cello, and my neighbours are very patient.",
    "How often do you practise?",
    "Most evenings, for about half an hour.",
    "Keep it up. Speak soon.",
]
BEES, CELLO = "I keep bees on my allotment", "I am learning the cello"
LESSON = learned(
    facts=[fact("Keeps bees on an allotment", (2, BEES)), fact("Is learning the cello", (6, CELLO))],
    summary=[line("Keeps bees and is learning the cello", (2, BEES), (6, CELLO))],
)


class Trial:
    def __init__(self, service, model, given):
        self.service, self.model, self.given = service, model, given
        self.key, self.sent = service.key, 0

    def post(self, requests, clients=4):
        def send(share):
            with closing(Connection(self.service.port, self.key)) as connection:
                for path, body in share:
                    connection.expect("POST", path, body)

        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(send, (requests[number::clients] for number in range(clients))))

    def talk(self, calls, *, ended):
        """Each with a person of its own. Gives their ids."""
        numbers, self.sent = range(self.sent, self.sent + calls), self.sent + calls
        bodies = [
            {
                "pal_id": "guide",
                "participant_tag": f"caller-{number}",
                "conversation_id": f"call-{number}",
                "ended": ended,
                "messages": [
                    {"role": ("user", "assistant")[place % 2], "content": text.format(number=number)}
                    for place, text in enumerate(TALK)
                ],
            }
            for number in numbers
        ]
        self.post([("/v2/conversations", body) for body in bodies])
        return [body["conversation_id"] for body in bodies]

    @property
    def pending(self):
        return self.service.sql(PENDING)[0][0]

    def burst(self, *, wait=True):
        """Gives the seconds from the first hang-up until all are learned, and the peak memory."""
        names = self.talk(self.given.calls, ended=False)
        began, samples = time.time(), []
        self.post([(f"/v2/conversations/{name}/end", {}) for name in names])
        while not samples or time.time() < began + 4 * self.given.delay:
            time.sleep(2)
            samples.append((*memory_of(self.service), self._database_memory()))
        peak = [round(max(column)) for column in zip(*samples, strict=True)]
        if not wait:
            return None, peak
        self.await_all()
        return self.service.sql(FINISHED, [began])[-1][0] - began, peak

    def _database_memory(self):
        total = 0
        for process in self.service.processes():
            with suppress(psutil.Error):
                total += process.memory_full_info().pss / 1e6 if "postgres" in process.name() else 0
        return total

    def await_all(self):
        deadline = time.monotonic() + 300
        while self.pending and time.monotonic() < deadline:
            time.sleep(1)

    def top_up(self, slots, rounds):
        """Until enough are waiting to keep that many slots busy for that many calls each."""
        for _ in range(3):
            if (short := round(slots * rounds) - self.pending) > slots // 4:
                self.talk(short + slots // 4, ended=True)

    def sustained(self, slots):
        """Conversations a minute, from a backlog that was posted beforehand."""
        self.top_up(slots, self.given.rounds + 2)
        began = time.time()
        time.sleep((self.given.rounds + 0.3) * self.given.delay)
        times = [at for (at,) in self.service.sql(FINISHED, [began])]
        assert self.pending, "The backlog ran out."
        # Replies come in waves, so a count over a fixed time would depend on where the waves fell.
        lag = (len(times) - 1) // slots * slots
        if not lag:
            return 60 * len(times) / (time.time() - began)
        return (
            60 * lag / statistics.mean(late - early for early, late in zip(times, times[lag:], strict=False))
        )

    def open_live_calls(self):
        names = [f"live-{number}" for number in range(3)]
        for name in names:
            opening = {"pal_id": "guide", "participant_tag": name, "conversation_id": name}
            store = self.service.request("POST", "/v2/conversations", opening).json()["memory_store_id"]
            self.post([(f"/v2/memory-stores/{store}/off-limits", {"topic": "my old job"})])
        # A web process loads the local matcher on its first such turn, which is no part of the delay.
        hello = {"messages": [{"role": "user", "content": "I have been out in the garden."}]}
        self.post([(f"/v2/conversations/{name}/messages", hello) for name in names * 2])
        return names

    def screening_delays(self, names):
        """Seconds for which each turn was held, of live calls that add one every three seconds."""
        held, delays, until = {}, [], time.time() + 1.5 * self.given.delay
        [(last,)] = self.service.sql("SELECT max(id) FROM memory_turn")
        for tick in count():
            if tick % 6 == 0 and time.time() < until:
                said = {"messages": [{"role": "user", "content": f"I planted {tick + 2} tulips today."}]}
                self.post([(f"/v2/conversations/{name}/messages", said) for name in names])
            rows = self.service.sql("SELECT id FROM memory_turn WHERE held AND id > %s", [last])
            still = {turn: held.get(turn, time.time()) for (turn,) in rows}
            delays += [time.time() - at for turn, at in held.items() if turn not in still]
            held = still
            if time.time() > until + (120 if held else 0):
                break
            time.sleep(0.5)
        return delays + [time.time() - at for at in held.values()]

    def kill_a_worker(self, machine, slots):
        """Gives how many calls it had in flight."""
        worker = eventually(
            lambda: calls_in_flight(self.model, machine) and worker_calling(self.model, machine)
        )
        deadline = time.monotonic() + self.given.delay
        while (calls := calls_in_flight(self.model, machine)) < slots and time.monotonic() < deadline:
            time.sleep(0.05)
        worker.kill()
        return calls

    def asked_twice(self):
        asked = Counter(request.data["turns"][0]["text"] for request in self.model.calls("learner"))
        return sum(times > 1 for times in asked.values())


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--delay", type=float, default=10, help="the model's seconds for a call")
    parser.add_argument("--calls", type=int, default=100, help="how many end together")
    parser.add_argument("--slots", type=int, default=32, help="calls in flight on each machine")
    parser.add_argument("--rounds", type=int, default=3, help="a rate is taken over this many calls' time")
    parser.add_argument("--memory-of", type=Path, help="take only the memory reading, on this checkout")
    parser.add_argument("--baseline-mb", type=float, help="the PSS that --memory-of gave, to compare with")
    return parser.parse_args()


def memory_rows(peak, baseline):
    return [
        ["Peak memory without PostgreSQL, PSS in MB", peak[1], f"{1.1 * baseline:.0f}" if baseline else ""],
        ["The same, resident sizes summed", peak[0], ""],
        ["PostgreSQL's peak PSS", peak[2], ""],
    ]


def measure(trial, second):
    given, slots = trial.given, trial.given.slots
    say("A burst")
    seconds, peak = trial.burst()
    rows = [[f"Seconds to learn {given.calls} calls that end together", seconds, 60]]
    rows += memory_rows(peak, given.baseline_mb)

    say("Live calls beside a backlog")
    live = trial.open_live_calls()
    trial.top_up(slots, 3)
    posting = threading.Thread(target=trial.top_up, args=(slots, given.rounds + 4))
    posting.start()
    delays = trial.screening_delays(live)
    posting.join()
    # A turn may wait for its own call's previous check to end, and then takes one call.
    aim = f"{2.5 * given.delay:.0f}"
    rows.append(["Seconds that a live turn is held beside a backlog, median", statistics.median(delays), ""])
    rows.append([f"The longest of {len(delays)}", max(delays), aim])

    say("One set of workers")
    one = trial.sustained(slots)
    say("Two sets")
    second.launch()
    trial.top_up(2 * slots, given.rounds + 3)
    second.await_ready()
    trial.top_up(2 * slots, given.rounds + 3)
    eventually(lambda: calls_in_flight(trial.model, second))
    time.sleep(given.delay)
    two, twice = trial.sustained(2 * slots), trial.asked_twice()
    rows += [["Conversations a minute, sustained", one, 150], ["With two sets of workers", two, ""]]
    rows += [["Ratio", f"{two / one:.2f}", 1.8], ["Sent to the model twice", twice, 0]]

    say("Killing a worker")
    trial.top_up(2 * slots, 1.5)
    rows.append(["Calls in flight in the worker that was killed", trial.kill_a_worker(second, slots), slots])
    trial.await_all()
    wrong = trial.sent - trial.service.sql(LEARNED_ONCE)[0][0]
    rows.append([f"Lost or learned twice, of {trial.sent}", wrong, 0])
    return rows, twice + wrong


def main():
    given, folder = arguments(), scratch_folder("slow-model")
    with ModelServer() as model:
        model.delay = given.delay
        model.default = lambda request: screened(request) if request.kind == "screening" else LESSON
        shared = model.environment | {
            "THROUGHLINE_WEB_PROCESSES": "",
            "THROUGHLINE_MODEL_CONCURRENCY": str(given.slots),
            "THROUGHLINE_SECRET_KEY": "one key for both machines, as long as a real one would be",
        }
        command = (sys.executable, (given.memory_of or CHECKOUT).resolve() / "manage.py")
        with Service(folder / "first", command=command, **shared) as first:
            trial = Trial(first, model, given)
            if given.memory_of:
                rows, faults = memory_rows(trial.burst(wait=False)[1], None), 0
            else:
                second = Service(
                    folder / "second", "--only", "workers", DATABASE_URL=first.database_url, **shared
                )
                with closing(second):
                    rows, faults = measure(trial, second)
    bench.print_table(["Measure", "Figure", "Aim"], rows)
    sys.exit("Conversations were lost or learned twice." if faults else 0)


if __name__ == "__main__":
    main()
