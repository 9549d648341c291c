"""Files to import, and ways to read and import them."""

import io
import json
import zipfile

from django.core.management import CommandError, call_command
from openpyxl import Workbook

from memory.imports.formats import read_file
from memory.imports.formats.entries import Findings, ImportOptions, Problem

MONDAY = 1772467200

LOG = """participant_tag,conversation_id,role,content,timestamp
anna,c1,assistant,How was the weekend?,2026-03-02 16:00
ben,c1,user,"I play the oboe, badly.",2026-03-14 09:30
anna,c1,user,I collect teapots at the café.,2026-03-02 16:01
"""


def as_bytes(content):
    if isinstance(content, list | dict):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def workbook(*sheets):
    """An .xlsx with a sheet for each list of rows, named Class 1, Class 2 and so on."""
    book, packed = Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Class {number}")
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


def node(parent, role, *parts, at=MONDAY, kind="text", **more):
    content = {"content_type": kind, "parts": list(parts)}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "create_time": at, "content": content, **more},
    }


def chat(name, *said, at=MONDAY, **more):
    """A ChatGPT conversation in which the person and the PAL take turns."""
    mapping = {"0": {"parent": None, "message": None}}
    for index, words in enumerate(said):
        mapping[str(index + 1)] = node(str(index), ("user", "assistant")[index % 2], words, at=at + index)
    return {"id": name, "create_time": at, "current_node": str(len(said)), "mapping": mapping, **more}


def read(content, findings=None, **options):
    entries = read_file(io.BytesIO(as_bytes(content)), ImportOptions(**options), findings or Findings())
    return sorted(entries, key=lambda entry: entry.place)


def said(entry):
    assert not isinstance(entry, Problem), entry
    return [(message.role, message.text) for message in entry.transcript.messages]


class Importer:
    """Runs `importfile` for Acme, and returns all that it printed."""

    def __init__(self, folder):
        self.path = folder / "upload"

    def __call__(self, content, *arguments, pal="guide", fails=False):
        self.path.write_bytes(as_bytes(content))
        output, failed = io.StringIO(), False
        try:
            whose = ["--account", "Acme", "--pal", pal]
            call_command("importfile", str(self.path), *whose, *arguments, stdout=output, stderr=output)
        except CommandError as error:
            failed = bool(output.write(str(error)))
        assert failed == fails, output.getvalue()
        return output.getvalue()
