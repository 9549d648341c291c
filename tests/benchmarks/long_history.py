"""What previews and forgetting cost in a store with a long history, as multiples of a search of it.

It runs against the real `start`, on a store that is made anew. Each figure is a median, and before each
request the workers finish what the last one left them. It fails if a figure is more than ten searches.
"""

import argparse
import sys
import time
from contextlib import closing
from statistics import median

from tests.benchmarks import bench
from tests.benchmarks.serving import Connection, say, scratch_folder, service_in

AIM = 10
QUERIES = ["Where does my sister live?", "the job interview", "what did I cook", "my dog's name", "holiday"]
# Each is said once, and then forgotten in one of the ways that are timed.
FACTS = {
    "epilepsy": "I was diagnosed with epilepsy last spring.",
    "kayak": "I keep a red kayak at the marina.",
    "bassoon": "I play the bassoon.",
}
WITH_RELATED = {
    "asthma": "I was diagnosed with asthma as a child.",
    "canoe": "I keep a green canoe in the garage.",
    "trombone": "I play the trombone.",
}
SPOKEN = ["I have two ferrets.", "I grew up in Thessaloniki."]
TOPICS = {
    "my bankruptcy": "I filed for bankruptcy last year.",
    "gambling": "I lost all of it at the casino.",
    "my divorce": "I'm going through a divorce.",
}


def requests_to_time(memory):
    facts, others = (
        [f"{memory.url}/profile/{memory.fact(word)['fact_id']}" for word in words]
        for words in (FACTS, WITH_RELATED)
    )
    repeated = f"{memory.url}/profile/{memory.facts()[-1]['fact_id']}"
    call, topics = f"{memory.start('Hello.').url}/messages", f"{memory.url}/off-limits"

    def spoken(subject):
        request = {"role": "user", "content": f"Forget what I told you about {subject}."}
        return "POST", call, {"messages": [request]}

    return {
        "Warming up": [spoken("the zeppelin"), ("POST", f"{topics}/preview", {"topic": "zeppelins"})] * 2,
        "A search": [("POST", f"{memory.url}/search", {"query": query}) for query in QUERIES * 3],
        "Preview of a fact": [("GET", f"{url}/preview-delete") for url in facts + others],
        "Forgetting it": [("DELETE", url) for url in facts],
        "The same, with all that is related": [("DELETE", f"{url}?also=all") for url in others],
        "Preview of a fact said in one conversation of forty": [("GET", f"{repeated}/preview-delete")],
        "Forgetting that": [("DELETE", repeated)],
        "A spoken request": [spoken(subject) for subject in ("my ex", "the ferrets", "Thessaloniki")],
        "Preview of a topic in the person's words": [
            ("POST", f"{topics}/preview", {"topic": topic}) for topic in TOPICS
        ],
        "Adding it": [("POST", topics, {"topic": topic}) for topic in TOPICS],
        "Preview of the topic health": [("POST", f"{topics}/preview", {"topic": "health"})],
        "Adding that": [("POST", topics, {"topic": "health"})],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conversations", type=int, default=2000)
    options = parser.parse_args()
    bench.set_up(folder := scratch_folder("long-history"))
    from tests.benchmarks.large_store import large_store

    say("Building the store")
    api = bench.client(fresh=False)
    memory = large_store(api, options.conversations)
    for line in (*FACTS.values(), *WITH_RELATED.values(), *SPOKEN, *TOPICS.values()):
        memory.talk(line)
    wanted = requests_to_time(memory)
    with service_in(folder) as service, closing(Connection(service.port, api.secret)) as connection:
        times = {name: median(timed(connection, each) for each in group) for name, group in wanted.items()}
    del times["Warming up"]
    search = times["A search"]
    rows = [[name, round(taken), taken / search] for name, taken in times.items()]
    bench.print_table([f"{options.conversations:,} conversations", "ms", f"Searches (aim: {AIM})"], rows)
    sys.exit("An aim is missed." if max(times.values()) > AIM * search else 0)


def timed(connection, request):
    """In milliseconds."""
    await_idle_workers()
    began = time.perf_counter()
    connection.expect(*request)
    return 1000 * (time.perf_counter() - began)


def await_idle_workers():
    from django_q.models import OrmQ

    from tests.support.service import eventually

    eventually(lambda: not OrmQ.objects.exists(), 120, "the workers to finish")


if __name__ == "__main__":
    main()
