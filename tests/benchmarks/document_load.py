"""How long contexts take while a long PDF loads, and how much memory the loading takes.

    python -m tests.benchmarks.document_load
    python -m tests.benchmarks.document_load --pages 10 --seconds 2

It runs the real `start` with its default processes.
"""

import argparse
import random
import re
import sys
import textwrap
import time
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import psutil
from reportlab.pdfgen.canvas import Canvas
from wordfreq import top_n_list

from tests.benchmarks import bench
from tests.benchmarks.serving import say, scratch_folder, service_in
from tests.benchmarks.starvation import measure, timed

MEMORY_AIM = 2


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=500, help="of the long PDF; the short one has a tenth")
    parser.add_argument("--seconds", type=float, default=10, help="of the idle run")
    parser.add_argument("--port", type=int, help="default: any that is free")
    parser.set_defaults(only=["long_pdf"])
    return parser.parse_args()


def manual(pages):
    """About 300 words a page. No two passages are alike, so each has to be embedded."""
    words, chance = top_n_list("en", 3000), random.Random(pages)
    canvas = Canvas(file := BytesIO())
    for number in range(1, pages + 1):
        canvas.setFont("Helvetica-Bold", 16)
        canvas.drawString(72, 760, " ".join(chance.sample(words, 3)).title())
        text = canvas.beginText(72, 730)
        text.setFont("Helvetica", 11)
        for _ in range(4):
            sentences = (f"{' '.join(chance.choices(words, k=15)).capitalize()}." for _ in range(5))
            text.textLines([*textwrap.wrap(" ".join(sentences), 85), ""])
        canvas.drawText(text)
        canvas.drawString(290, 40, str(number))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def peak_megabytes(process):
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(peak[1]) / 1024
    return 0


class Scenes:
    def __init__(self, service, key, options):
        self.service, self.key, self.options = service, key, options
        self.files = {pages: manual(pages) for pages in (options.pages // 10, options.pages)}
        self.rows = []

    def call(self, method, path, body=None):
        return timed(self.service.port, self.key, method, path, body)

    def idle(self):
        time.sleep(self.options.seconds)
        return ""

    def long_pdf(self):
        return self.load(self.options.pages)

    def load(self, pages):
        began, files = time.monotonic(), {"file": ("manual.pdf", self.files[pages])}
        document = self.service.fetch(
            "/v2/documents", "POST", headers={"x-api-key": self.key}, files=files
        ).json()
        peaks = {"loaddocuments": 0, "reader_process": 0}
        path = f"/v2/documents/{document['document_id']}"
        while document["status"] not in ("ready", "error"):
            # The reader is gone before the embedding begins, and a short file takes it only a moment.
            time.sleep(0.1 if (document["progress"] or 0) < 20 else 1)
            document = self.service.request("GET", path, key=self.key).json()
            for name in peaks:
                with suppress(psutil.Error):
                    peaks[name] = max([peaks[name], *map(peak_megabytes, self.service.processes(name))])
        assert document["status"] == "ready", document["error_advice"]
        self.rows.append([pages, document["passage_count"], time.monotonic() - began, *peaks.values()])
        return f"{pages} pages, {document['passage_count']:,} passages"


def main():
    options = arguments()
    bench.set_up(folder := scratch_folder("document-load"))

    from tests.benchmarks.large_store import large_store
    from tests.support.service import eventually

    say("Building the stores")
    api = bench.client(fresh=False)
    stores = [large_store(api, 20, tag=tag).id for tag in ("Anna", "Ben")]
    service = service_in(folder)
    if options.port:
        service.port, service.url = options.port, f"http://127.0.0.1:{options.port}"
    with service:
        scenes = Scenes(service, api.secret, options)
        say("Short pdf")
        scenes.load(options.pages // 10)
        eventually(lambda: not service.processes("loaddocuments"), what="the first loader to end")
        met = measure(scenes, stores)
    bench.print_table(["Pages", "Passages", "Seconds", "Loader's peak, MB", "Reader's peak, MB"], scenes.rows)
    short, long = (sum(row[-2:]) for row in scenes.rows)
    print(f"\nThe long PDF takes {long / short:.2f} times the memory (aim: {MEMORY_AIM} at most).")
    sys.exit(0 if met and long <= MEMORY_AIM * short else "An aim was missed.")


if __name__ == "__main__":
    main()
