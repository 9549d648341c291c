"""How large the memory center's pages are for a long history.

python -m tests.benchmarks.center_pages [--conversations 2000]
"""

import argparse

from tests.benchmarks import bench
from tests.benchmarks.serving import scratch_folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=2000)
    conversations = parser.parse_args().conversations
    bench.set_up(scratch_folder("center-pages"))

    from tests.benchmarks.large_store import large_store
    from tests.support.center import Visitor, page_sizes

    sizes = page_sizes(Visitor(large_store(bench.client(fresh=False), conversations)), "work")
    for page, size in sorted(sizes.items(), key=lambda pair: -pair[1]):
        print(f"{size / 1000:7.0f} kB  {page}")


if __name__ == "__main__":
    main()
