"""How long other people's contexts take while the service does something slow.

    python -m tests.benchmarks.starvation
    python -m tests.benchmarks.starvation --conversations 40 --asks 4 --seconds 2 --megabytes 0.3

It runs the real `start` with its default processes, and a scripted model on loopback.
"""

import argparse
import json
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from itertools import count, cycle
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.serving import Connection, say, scratch_folder, service_in

AIM = 3
CONTEXTS_A_SECOND = 20
APPEND_SECONDS = 3
SCENES = ["asks", "export", "new_topic", "store_import", "upload"]
UNKNOWN = {"notes": "", "action": "unknown", "searches": [], "read": [], "answer": "", "cites": []}


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conversations", type=int, default=2000, help="in the large store")
    parser.add_argument("--asks", type=int, default=30, help="sent at once")
    parser.add_argument("--seconds", type=float, default=10, help="that the model takes, and of the idle run")
    parser.add_argument("--megabytes", type=float, default=10, help="of the uploaded file")
    parser.add_argument("--only", nargs="+", choices=SCENES, default=SCENES, help="store_import needs export")
    parser.add_argument("--port", type=int, help="default: any that is free")
    return parser.parse_args()


def timed(port, key, method, path, body=None):
    """The status, or None for no answer, and the seconds. A new connection may go to either process."""
    began = time.monotonic()
    with closing(Connection(port, key)) as connection:
        try:
            status, _ = connection.request(method, path, body)
        except (OSError, HTTPException):
            status = None
    return status, time.monotonic() - began


def during(action, request, every):
    """What the action returns, and the results of a request sent on schedule, answered or not."""
    done, sent = threading.Event(), []

    def send():
        began = time.monotonic()
        while not done.wait(max(began + len(sent) * every - time.monotonic(), 0)):
            sent.append(pool.submit(request))

    with ThreadPoolExecutor(200) as pool:
        sender = pool.submit(send)
        try:
            result = action()
        finally:
            done.set()
            sender.result()
    return result, [each.result() for each in sent]


def in_words(results):
    statuses = Counter(status for status, _ in results)
    counts = ", ".join(f"{number} × {status or 'no answer'}" for status, number in statuses.most_common())
    return f"{counts}; slowest {max(seconds for _, seconds in results):.1f} s"


class Scenes:
    """Each method does one slow thing, and says how it went."""

    def __init__(self, service, key, memory, options):
        self.service, self.key, self.memory, self.options = service, key, memory, options
        self.importing_key = service.create_key("importing")
        self.exported = b""

    def call(self, method, path, body=None):
        return timed(self.service.port, self.key, method, path, body)

    def idle(self):
        time.sleep(self.options.seconds)
        return ""

    def asks(self):
        question = {"question": "What does my cousin play?"}
        with ThreadPoolExecutor(self.options.asks) as pool:
            asked = [
                pool.submit(self.call, "POST", f"{self.memory.url}/ask", question)
                for _ in range(self.options.asks)
            ]
        return f"{in_words([each.result() for each in asked])} (deadline 20 s)"

    def export(self):
        response = self.service.request("GET", f"{self.memory.url}/export", key=self.key, timeout=120)
        self.exported = response.content
        return f"{response.status_code}, {len(self.exported) / 1e6:.1f} MB"

    def new_topic(self):
        start = {"pal_id": self.memory.pal, "participant_tag": self.memory.tag, "conversation_id": "live"}
        self.service.request("POST", "/v2/conversations", start, key=self.key).raise_for_status()
        numbers = count(1)

        def append():
            said = [{"role": "user", "content": f"I have planted {next(numbers)} rows of beans."}]
            return self.call("POST", "/v2/conversations/live/messages", {"messages": said})

        def add():
            url = f"{self.memory.url}/off-limits"
            return self.service.request("POST", url, {"topic": "health"}, key=self.key, timeout=300)

        added, appends = during(add, append, APPEND_SECONDS)
        return f"{added.status_code}; the person's appends: {in_words(appends)}"

    def store_import(self):
        headers = {"x-api-key": self.importing_key}
        response = self.service.fetch(
            "/v2/memory-stores/import", "POST", 120, data=self.exported, headers=headers
        )
        return f"{response.status_code}, {len(self.exported) / 1e6:.1f} MB (aim: seconds, not minutes)"

    def upload(self):
        """It is previewed, sent, and then watched for a while: the workers take longer over all of it."""
        log = chat_log(self.options.megabytes)
        for button in ("preview", "import"):
            self.service.upload(log, "importing", button, pal=self.memory.pal).raise_for_status()
        time.sleep(self.options.seconds * 1.5)
        [(saved,)] = self.service.sql("SELECT count(*) FROM memory_importrecord")
        return f"{len(log) / 1e6:.1f} MB; {saved:,} records saved so far"


def chat_log(megabytes):
    scripts = Path(__file__).with_name("everyday_talk.txt").read_text().splitlines()
    log = bytearray()
    talks = enumerate(cycle(line for line in scripts if not line.startswith("#")))
    while len(log) < megabytes * 1e6:
        number, script = next(talks)
        said = [
            {"role": role, "content": words}
            for words in script.split(" | ")[1:] * 5
            for role in ("user", "assistant")
        ]
        record = {"participant_tag": f"pupil-{number % 100}", "conversation_id": number, "messages": said}
        log += json.dumps(record).encode() + b"\n"
    return bytes(log)


def measure(scenes, others):
    """Prints the table, and says whether every aim was met."""
    urls = cycle(f"/v2/memory-stores/{id}/context" for id in others)

    def context():
        return scenes.call("GET", next(urls))

    during(lambda: time.sleep(scenes.options.seconds / 2), context, 0.5 / CONTEXTS_A_SECOND)  # Warming up.
    rows, idle, met = [], None, True
    for scene in ["idle", *scenes.options.only]:
        say(name := scene.replace("_", " ").capitalize())
        began = time.monotonic()
        outcome, contexts = during(getattr(scenes, scene), context, 1 / CONTEXTS_A_SECOND)
        times = [1000 * seconds for _, seconds in contexts]
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]
        idle = idle or p95
        failed = sum(status != 200 for status, _ in contexts)
        met &= p95 <= AIM * idle and not failed
        rows.append([name, time.monotonic() - began, len(times), p95, p95 / idle, failed, outcome])
    headings = [
        "During",
        "Seconds",
        "Contexts",
        "p95, ms",
        f"Times idle (aim: {AIM} at most)",
        "Failed (aim: 0)",
    ]
    bench.print_table([*headings, "The slow work itself"], rows)
    return met


def main():
    options = arguments()
    bench.set_up(folder := scratch_folder("starvation"))

    from tests.benchmarks.large_store import large_store
    from tests.support.model_server import ModelServer, minimal

    say("Building the stores")
    api = bench.client(fresh=False)
    memory = large_store(api, options.conversations)
    others = [large_store(api, 20, tag=tag).id for tag in ("Anna", "Ben")]
    with ModelServer() as model:
        model.delay = options.seconds
        model.default = lambda request: UNKNOWN if request.kind == "chat" else minimal(request)
        service = service_in(folder)
        service.environment |= model.environment
        if options.port:
            service.port, service.url = options.port, f"http://127.0.0.1:{options.port}"
        with service:
            met = measure(Scenes(service, api.secret, memory, options), others)
    sys.exit(0 if met else "An aim was missed.")


if __name__ == "__main__":
    main()
