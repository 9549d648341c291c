"""How long merging a guest and a long history takes, and for how much of that the stores are locked."""

import argparse
import time

from tests.benchmarks import bench
from tests.benchmarks.serving import scratch_folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=2000)
    options = parser.parse_args()
    bench.set_up(scratch_folder("merging"))
    from memory.actions import merging
    from tests.benchmarks.large_store import large_store
    from tests.support.merging import merge, preview

    api, locked, apply_draft = bench.client(fresh=False), [], merging._apply_draft

    def timed_apply(*arguments):
        began = time.perf_counter()
        summary = apply_draft(*arguments)
        locked.append(1000 * (time.perf_counter() - began))
        return summary

    merging._apply_draft = timed_apply
    history, rows = large_store(api, options.conversations), []
    guest, forgetful, device = (api.person(tag) for tag in ("guest", "forgetful guest", "new device"))
    for memory in (guest, forgetful, device):
        memory.talk("I live in York.", "I play the accordion.")
    forgetful.forget("accordion")
    merges = {
        "A guest into the long history": (guest.tag, history.tag),
        "A guest who has forgotten something": (forgetful.tag, history.tag),
        "The long history into a new tag": (history.tag, device.tag),
    }
    for name, tags in merges.items():
        times = []
        for request in (preview, merge):
            began = time.perf_counter()
            request(api, *tags)
            times.append(round(1000 * (time.perf_counter() - began)))
        rows.append([name, *times, round(locked[-1])])
    bench.print_table(
        [f"{options.conversations:,} conversations", "Preview, ms", "Merge, ms", "Locked, ms"], rows
    )


if __name__ == "__main__":
    main()
