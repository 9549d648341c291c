"""What previews and forgetting cost in a store with a long history, as multiples of a search of it.

Requests go through the API in this process. The store is made anew each time, since forgetting changes it.
"""

import argparse
import time
from statistics import median

from tests.benchmarks import bench
from tests.benchmarks.serving import scratch_folder

AIM = 10
QUERIES = [
    "Where does my sister live?",
    "the job interview",
    "what did I cook",
    "my dog's name",
    "holiday plans",
]
# Each is said once, and then forgotten in one of the ways that are timed.
SAID = {
    "accordion": "My cousin Wilhelmina plays the accordion.",
    "epilepsy": "I was diagnosed with epilepsy last spring.",
    "kayak": "I keep a red kayak at the marina.",
    "ferrets": "I have two ferrets.",
    "bankruptcy": "I filed for bankruptcy last year.",
    "Thessaloniki": "I grew up in Thessaloniki.",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conversations", type=int, default=2000)
    options = parser.parse_args()
    bench.set_up(scratch_folder("long-history"), cache_vectors=False)
    from tests.benchmarks.large_store import large_store
    from tests.support.api import ok

    api = bench.client(fresh=False)
    memory = large_store(api, options.conversations)
    for line in list(SAID.values())[1:]:
        memory.talk(line)
    urls = [f"{memory.url}/profile/{memory.fact(word)['fact_id']}" for word in list(SAID)[:3]]
    repeated = f"{memory.url}/profile/{memory.facts()[-1]['fact_id']}"
    call = memory.start("Hello.")
    call.say("Forget what I told you about the zeppelin.")
    memory.search("warming up")

    def topic(path, name):
        return lambda: ok(api.post(f"{memory.url}/off-limits{path}", {"topic": name}))

    search = timed(lambda query=query: memory.search(query) for query in QUERIES * 3)
    measured = {
        "Preview of a fact": [lambda url=url: ok(api.get(f"{url}/preview-delete")) for url in urls],
        "Forgetting it, with all that is related": [
            lambda url=url: ok(api.delete(url, also="all")) for url in urls
        ],
        "Preview of a fact said in one conversation of forty": [
            lambda: ok(api.get(f"{repeated}/preview-delete"))
        ],
        "Forgetting that": [lambda: ok(api.delete(repeated))],
        "A spoken request": [
            lambda subject=subject: call.say(f"Forget what I told you about {subject}.")
            for subject in ("my ex", "the ferrets", "Thessaloniki")
        ],
        "Preview of a topic in the person's words": [topic("/preview", "my bankruptcy")],
        "Adding it": [topic("", "my bankruptcy")],
        "Preview of the topic health": [topic("/preview", "health")],
        "Adding that": [topic("", "health")],
    }
    rows = [["A search", round(search), "", ""]]
    for name, requests in measured.items():
        taken = timed(requests)
        rows.append([name, round(taken), taken / search, AIM])
    bench.print_table([f"{options.conversations:,} conversations", "ms", "Searches", "Aim"], rows)


def timed(requests):
    """The median, in milliseconds."""
    times = []
    for request in requests:
        began = time.perf_counter()
        request()
        times.append(1000 * (time.perf_counter() - began))
    return median(times)


if __name__ == "__main__":
    main()
