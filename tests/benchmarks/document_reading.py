"""Peak memory of reading a short PDF and a long one, and what it takes to refuse a file past a limit.

    python -m tests.benchmarks.document_reading [--pdf manual.pdf]

Each file is read by a process of its own, with no database. It fails if 500 pages take more than twice the
memory of 50. Memory is read from Linux.
"""

import argparse
import io
import subprocess
import sys
import zlib
from pathlib import Path
from tempfile import NamedTemporaryFile

import pypdfium2 as pdfium
from docx import Document
from openpyxl import Workbook

from tests.benchmarks.document_load import MEMORY_AIM, manual
from tests.support.reading import pdf_with_stream, repacked, saved

READER = """
import pathlib, sys, time
from memory.knowledge.reading import Unreadable, read_blocks
try:
    outcome = f"{sum(1 for _ in read_blocks(open(sys.argv[1], 'rb'), '')):,} blocks"
except Unreadable as refusal:
    outcome = refusal.code
peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(peak, time.process_time(), outcome)
"""


def measure(label, content):
    with NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        answer = subprocess.check_output([sys.executable, "-c", READER, file.name], text=True)
    peak, seconds, outcome = answer.strip().split(" ", 2)
    print(f"| {label} | {outcome} | {int(peak) / 1024:.0f} MB | {float(seconds):.1f} s |", flush=True)
    return int(peak)


def repeated(path, pages):
    source, result = pdfium.PdfDocument(path), pdfium.PdfDocument.new()
    while len(result) < pages:
        result.import_pages(source, list(range(min(len(source), pages - len(result)))))
    result.save(file := io.BytesIO())
    return file.getvalue()


def past_the_limits():
    blank = bytes(200 * 1024**2)
    yield "A PDF with a stream of 200 MB", pdf_with_stream(zlib.compress(blank))
    yield (
        "A Word file that unpacks to 200 MB",
        repacked(saved(Document()), "word/document.xml", lambda _: blank),
    )
    book = Workbook()
    for row in range(1, 1000):
        book.active[f"XFD{row}"] = "far"
    yield "A sheet that spans 16 million cells", saved(book)
    yield "HTML nested 500,000 deep", b"<html>" + b"<div>" * 500_000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pdf", type=Path, help="a PDF whose pages to repeat, in place of invented ones")
    path = parser.parse_args().pdf
    print("| File | Outcome | Peak memory | Processor time |\n|---|---|---|---|")
    short, long = (
        measure(f"A PDF of {pages} pages", repeated(path, pages) if path else manual(pages))
        for pages in (50, 500)
    )
    for label, content in past_the_limits():
        measure(label, content)
    print(f"\nThe long PDF takes {long / short:.2f} times the memory (aim: {MEMORY_AIM} at most).")
    return long > MEMORY_AIM * short


if __name__ == "__main__":
    sys.exit(main())
