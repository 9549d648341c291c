"""Many clients at once against the real `manage.py start`, and then the cost of a full backlog.

    python -m tests.benchmarks.load PATH

PATH is a LongMemEval file, which gives the words. Each client holds one call after another, with no pause:
start, append, search, append, end and, now and then, forget. It fails if anything is lost, crossed or a 5xx.
"""

import random
import re
import statistics
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, islice

import psutil

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories
from tests.benchmarks.serving import Connection, grow, say, scratch_folder, service_in

FORGET_EVERY = 5
MARK = re.compile(r"\bzq(\d+)x\b")
PENDING = "SELECT count(*) FROM memory_conversation WHERE status = 'pending'"
LEARNED = "SELECT count(*) FROM memory_consolidationrun WHERE state = 'succeeded'"


class Client:
    """Its people are its own, and what each says bears that person's mark."""

    def __init__(self, number, connection, tags, exchanges):
        self.connection, self.tags, self.exchanges = connection, tags, exchanges
        self.random, self.number = random.Random(number), number
        self.times, self.faults = defaultdict(list), Counter()
        self.ended = {}

    def send(self, name, method, path, body=None):
        began = time.perf_counter()
        status, answer = self.connection.request(method, path, body)
        self.times[name].append(1000 * (time.perf_counter() - began))
        if status >= 300:
            self.faults[f"{status} from {name}"] += 1
        if set(MARK.findall(str(answer))) - {self.person}:
            self.faults["another person's words"] += 1
        return answer if status < 300 else None

    def run(self, until):
        with closing(self.connection):
            for turn in count():
                if time.monotonic() > until:
                    return
                self.call(
                    f"load-{self.number}-{turn}", forget=turn % FORGET_EVERY == self.number % FORGET_EVERY
                )

    def call(self, name, *, forget):
        tag = self.random.choice(self.tags)
        self.person, path = tag.rpartition("-")[2], f"/v2/conversations/{name}"
        opening = {"pal_id": "guide", "participant_tag": tag, "conversation_id": name}
        if not (started := self.send("start", "POST", "/v2/conversations", opening)):
            return
        store, said = f"/v2/memory-stores/{started['memory_store_id']}", []
        for question, reply in self.random.sample(self.exchanges, 2):
            said += [f"My locker is zq{self.person}x. {question}", reply]
            messages = [{"role": "user", "content": said[-2]}, {"role": "assistant", "content": reply}]
            self.send("append", "POST", f"{path}/messages", {"messages": messages})
            if len(said) == 2:
                self.send("search", "POST", f"{store}/search", {"query": f"locker {question[:80]}"})
        if self.send("end", "POST", f"{path}/end", {}):
            self.ended[name] = len(said)
        if forget and (
            fact := self.send("remember", "POST", f"{store}/profile", {"text": "Owns a zeppelin"})
        ):
            self.send("forget", "DELETE", f"{store}/profile/{fact['fact_id']}")


def memory_of(service):
    """Resident and proportional size in MB, without PostgreSQL. The second counts shared pages once."""
    sizes = []
    for process in service.processes():
        with suppress(psutil.NoSuchProcess):
            if "postgres" not in process.name():
                info = process.memory_full_info()
                sizes.append((info.rss / 1e6, info.pss / 1e6))
    return tuple(map(sum, zip(*sizes, strict=True)))


def put_under_load(service, clients, seconds):
    """Gives the memory, sampled every ten seconds."""
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(10):
            samples.append(memory_of(service))
            say(f"{10 * len(samples)} s: {samples[-1][0]:.0f} MB resident")

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    until = time.monotonic() + seconds
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(lambda client: client.run(until), clients))
    done.set()
    watcher.join()
    return samples


def context_time(service, key, store):
    with closing(Connection(service.port, key)) as connection:
        times = []
        for _ in range(320):
            began = time.perf_counter()
            connection.expect("GET", f"{store.url}/context")
            times.append(1000 * (time.perf_counter() - began))
            time.sleep(0.01)
    return statistics.median(times[20:])


def drain(service, seconds=3600):
    deadline = time.monotonic() + seconds
    while (left := service.sql(PENDING)[0][0]) and time.monotonic() < deadline:
        say(f"{left:,} conversations to consolidate")
        time.sleep(10)


def losses(service, clients):
    held = service.sql(
        "SELECT public_id, (SELECT count(*) FROM memory_turn WHERE conversation_id = c.id) "
        "FROM memory_conversation c WHERE status = 'consolidated' AND public_id LIKE 'load-%' AND 1 = "
        "(SELECT count(*) FROM memory_consolidationrun WHERE conversation_id = c.id AND state = 'succeeded')"
    )
    crossed = service.sql(
        "SELECT count(*) FROM (SELECT store_id, text FROM memory_turn UNION ALL SELECT store_id, text FROM "
        "memory_profilefact UNION ALL SELECT store_id, text FROM memory_timelineevent) said "
        "JOIN memory_store store ON store.id = store_id JOIN memory_participant p ON p.id = participant_id "
        r"WHERE 'other-' || substring(text FROM 'zq(\d+)x') <> tag"
    )
    kept = service.sql("SELECT count(*) FROM memory_profilefact WHERE text = 'Owns a zeppelin'")
    ended = {pair for client in clients for pair in client.ended.items()}
    return Counter({"lost or doubled": len(ended - set(held)), "crossed": crossed[0][0], "kept": kept[0][0]})


def report_requests(clients, seconds):
    times = defaultdict(list)
    for client in clients:
        for name, values in client.times.items():
            times["all"] += values
            times[name] += values
    rows = [
        [name, len(values), len(values) / seconds, *statistics.quantiles(values, n=100)[49::49]]
        for name, values in times.items()
    ]
    bench.print_table(["Request", "Count", "A second", "p50, ms", "p99, ms"], rows)


def main():
    parser = bench.arguments(__doc__, of_histories=False)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--stores", type=int, default=10_000)
    given = parser.parse_args()
    folder = scratch_folder("load")
    bench.set_up(folder)
    from tests.benchmarks.speed import sample_stores

    histories, api = list(islice(read_histories(given.path), 20)), bench.client(fresh=False)
    _, probe, other = sample_stores(api, histories)
    grow(other, given.stores)
    tags = list(api.account.participants.filter(tag__startswith="other-").values_list("tag", flat=True))
    exchanges = [
        (said.content[:600], reply.content[:600])
        for history in histories
        for conversation in history.conversations
        for said, reply in zip(conversation.turns[::2], conversation.turns[1::2], strict=False)
        if said.role == "user" and said.content.strip() and reply.content.strip()
    ]
    with service_in(folder) as service:
        clients = [
            Client(number, Connection(service.port, api.secret), tags[number :: given.clients], exchanges)
            for number in range(given.clients)
        ]
        idle, before = context_time(service, api.secret, probe), service.sql(LEARNED)[0][0]
        samples = put_under_load(service, clients, given.seconds)
        during, began = service.sql(LEARNED)[0][0] - before, time.monotonic()
        backlog = service.sql(PENDING)[0][0]
        busy = context_time(service, api.secret, probe)
        still_busy = service.sql(PENDING)[0][0]
        drain(service)
        rate = 60 * backlog / (time.monotonic() - began)
        faults = sum((client.faults for client in clients), losses(service, clients))

    report_requests(clients, given.seconds)
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] or samples for n in range(5)]
    bench.print_table(
        ["Peak MB in each fifth of the run", *"12345"],
        [
            [name, *(round(max(each[i] for each in part)) for part in fifths)]
            for i, name in enumerate(["RSS", "PSS"])
        ],
    )
    figures = {
        "Consolidated a minute, under load": 60 * during / given.seconds,
        "Consolidated a minute, afterwards": rate,
        "Context when idle, ms": idle,
        f"Context with {backlog:,} to {still_busy:,} conversations waiting, ms": busy,
    }
    bench.print_table(["Measure", ""], figures.items())
    sys.exit(f"Faults: {dict(faults)}" if faults else 0)


if __name__ == "__main__":
    main()
