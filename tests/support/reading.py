"""Making documents in each format, and reading them."""

import io
import zipfile

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from memory.knowledge.reading import Unreadable, read_blocks
from tests.support.files import as_bytes


def blocks(content, name="", media_type=""):
    return list(read_blocks(io.BytesIO(as_bytes(content)), name, media_type))


def texts(content, name="", media_type=""):
    return [block.text for block in blocks(content, name, media_type)]


def outline(content, name=""):
    return [(*block.heading, block.text) for block in blocks(content, name)]


def refusal(content, name=""):
    with pytest.raises(Unreadable) as raised:
        blocks(content, name)
    return raised.value


def saved(document):
    """The bytes of a Word document, a presentation or a workbook."""
    document.save(file := io.BytesIO())
    return file.getvalue()


def repacked(package, name, change):
    """The zip with one entry changed, or added."""
    with zipfile.ZipFile(io.BytesIO(package)) as old:
        entries = {entry: old.read(entry) for entry in old.namelist()}
    entries[name] = change(entries.get(name, b""))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for entry, content in entries.items():
            new.writestr(entry, content)
    return file.getvalue()


class Pdf(Canvas):
    """An A4 page is 595 points wide and 842 high, counted from the bottom left."""

    def __init__(self, **options):
        super().__init__(io.BytesIO(), **options)

    def lines(self, *lines, x=72, y=740, font="Helvetica", size=10):
        self.setFont(font, size)
        for at, line in enumerate(lines):
            self.drawString(x, y - at * 1.2 * size, line)
        return self

    def turn(self):
        self.showPage()
        return self

    def bytes(self):
        return self.getpdfdata()


def with_picture(pdf):
    pdf.drawImage(ImageReader(Image.new("L", (20, 20), 200)), 0, 0, 595, 842)
    return pdf


def pdf_with_stream(stream, filters=b"/FlateDecode"):
    """One page, whose content is these packed bytes."""
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R >>",
        b"<< /Filter [%s] /Length %d >>\nstream\n%s\nendstream" % (filters, len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF\n"
