"""Median times over HTTP against the real `manage.py start`, against a request that does next to nothing.

    python -m tests.benchmarks.speed PATH

PATH is a LongMemEval file, which gives one history and the queries. Run it on a quiet machine.
"""

import socket
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

from tests.benchmarks import bench
from tests.benchmarks.longmemeval import read_histories
from tests.benchmarks.serving import Connection, grow, say, scratch_folder, service_in

WARM_UP = 20


def sample_stores(api, histories):
    """A history of 50 conversations, its store, and a store that holds one of them."""
    history = next(each for each in histories if len(each.conversations) >= 50)
    history = replace(history, conversations=history.conversations[:50])
    say("Learning 50 conversations")
    fullest = max(history.conversations, key=lambda conversation: min(len(conversation.turns), 10))
    other = replace(history, id="other", conversations=[fullest])
    return history, bench.load(api, history), bench.load(api, other)


def ten_times(api, history, small):
    from tests.benchmarks.copies import copy_history
    from tests.support.api import work

    say("Making the store of 500")
    large = api.person("ten times")
    times = [conversation.started_at for conversation in history.conversations]
    copy_history(small.id, large.id, 10, (max(times) - min(times)).days + 1)
    work()
    return large


@contextmanager
def bare_view(service):
    """Its port. gunicorn is given a socket that is already listening, so a request waits for it to start."""
    from tests.support.service import CHECKOUT

    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--bind", f"fd://{listener.fileno()}", "--threads", "8", "--log-level", "error"]
        process = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, "tests.benchmarks.bare"],
            env=service.environment | {"DJANGO_SETTINGS_MODULE": "config.settings"},
            cwd=CHECKOUT,
            pass_fds=[listener.fileno()],
        )
        try:
            yield listener.getsockname()[1]
        finally:
            process.terminate()
            process.wait()


def actions(call, bare, history, small, large):
    from memory.providers.embedder import search_embedder

    embedder, at = search_embedder(), f"{history.asked_at:%Y-%m-%dT%H:%M:%SZ}"
    start = {"pal_id": small.pal, "participant_tag": small.tag, "started_at": at}
    own = history.question
    return {
        "bare view": lambda query: bare("GET", f"/{small.pal}"),
        "floor": lambda query: call("GET", f"/v2/pals/{small.pal}"),
        "context": lambda query: call("GET", f"{small.url}/context?at={at}"),
        "context, 500": lambda query: call("GET", f"{large.url}/context?at={at}"),
        "context, topic": lambda query: call("GET", f"{small.url}/context?at={at}&topic={quote(query)}"),
        # Most queries are other histories' questions, and match little. This one fills the budget.
        "context, full topic": lambda query: call("GET", f"{small.url}/context?at={at}&topic={quote(own)}"),
        "start": lambda query: call("POST", "/v2/conversations", start),
        # Through the class, past the cache that served while the stores were built.
        "embedding": lambda query: type(embedder).embed(embedder, [query]),
        "search": lambda query: call("POST", f"{small.url}/search", {"query": query, "at": at}),
        "search, 500": lambda query: call("POST", f"{large.url}/search", {"query": query, "at": at}),
    }


def medians(actions, queries):
    """In milliseconds. The actions take turns, ten requests at a time, to share the machine's noise."""
    times = {name: [] for name in actions}
    for first in range(0, len(queries), 10):
        for name, act in actions.items():
            for query in queries[first : first + 10]:
                began = time.perf_counter()
                act(query)
                times[name].append(1000 * (time.perf_counter() - began))
    return {name: statistics.median(values[WARM_UP:]) for name, values in times.items()}


def report(few, many, stores):
    bench.print_table(
        ["Median, ms", "100 stores", f"{stores:,} stores"], [[name, few[name], many[name]] for name in few]
    )
    targets = [
        ("floor ÷ bare view", few["floor"] / few["bare view"], 2),
        ("context ÷ floor", few["context"] / few["floor"], 3),
        ("start ÷ floor", few["start"] / few["floor"], 5),
        ("(search − embedding) ÷ floor", (few["search"] - few["embedding"]) / few["floor"], 4),
        *(
            (f"{name} ÷ (context + search)", few[name] / (few["context"] + few["search"]), 1)
            for name in ("context, topic", "context, full topic")
        ),
        ("context, 500 ÷ 50 conversations", few["context, 500"] / few["context"], 1.5),
        ("search, 500 ÷ 50 conversations", few["search, 500"] / few["search"], 2),
        *(
            (f"{name}, {stores:,} ÷ 100 stores", many[name] / few[name], 1.3)
            for name in ("context", "search")
        ),
    ]
    rows = [
        [name, f"{ratio:.2f}", str(most), "yes" if ratio <= most else "no"] for name, ratio, most in targets
    ]
    bench.print_table(["Ratio", "Measured", "At most", "Met"], rows)


def run(folder, given):
    bench.set_up(folder)

    histories = list(islice(read_histories(given.path), 250))
    api = bench.client(fresh=False)
    history, small, other = sample_stores(api, histories)
    large = ten_times(api, history, small)
    queries = [each.question for each in histories]
    queries = [queries[number * 7 % len(queries)] for number in range(WARM_UP + given.requests)]
    found = []
    service = service_in(folder)
    with service, bare_view(service) as port:
        for stores in (100, given.stores):
            grow(other, stores)
            say("Measuring")
            with closing(Connection(service.port, api.secret)) as ours, closing(Connection(port)) as bare:
                found.append(medians(actions(ours.expect, bare.expect, history, small, large), queries))
    report(*found, given.stores)


def main():
    parser = bench.arguments(__doc__, of_histories=False)
    parser.add_argument("--requests", type=int, default=300, help="of each kind, at each size")
    parser.add_argument("--stores", type=int, default=10_000)
    given = parser.parse_args()
    run(scratch_folder("speed"), given)


if __name__ == "__main__":
    main()
