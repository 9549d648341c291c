import base64
import gzip
import io
import random
import tracemalloc
import zipfile
import zlib

import pytest
from docx import Document
from openpyxl import Workbook
from PIL import Image
from pptx import Presentation

from memory import limits
from tests.support.reading import Pdf, outline, pdf_with_stream, refusal, repacked, saved, texts

SENTENCE = "Refunds take a week."
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1000)


def made(kind):
    if kind == "pdf":
        return Pdf().lines(SENTENCE).bytes()
    if kind == "docx":
        (document := Document()).add_paragraph(SENTENCE)
    elif kind == "pptx":
        document = Presentation()
        document.slides.add_slide(document.slide_layouts[0]).shapes.title.text = SENTENCE
    else:
        (document := Workbook()).active.append([SENTENCE])
    return saved(document)


def picture(kind):
    Image.new("RGB", (40, 40)).save(file := io.BytesIO(), kind)
    return file.getvalue()


def archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        packed.writestr("terms.txt", SENTENCE)
    return file.getvalue()


def assert_too_large_in_little_memory(content):
    tracemalloc.start()
    try:
        assert refusal(content).code == "file_size_too_large"
        assert tracemalloc.get_traced_memory()[1] < limits.UNPACKED_PART_BYTES / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["pdf", "docx", "pptx", "xlsx"])
def test_the_content_overrules_a_wrong_name_and_a_file_that_is_cut_short_is_damaged(kind):
    content = made(kind)
    assert texts(content) == texts(content, "terms.csv", "text/html") == [SENTENCE]
    cut = refusal(content[: len(content) // 3], f"terms.{kind}")
    assert (cut.code, "damaged" in cut.advice) == ("document_processing_failed", True)


@pytest.mark.parametrize("name", ["", "download.pdf", "notes.txt", "old.doc"])
def test_text_formats_are_told_apart_by_their_content(name):
    assert outline(f"<html><h1>Terms</h1><p>{SENTENCE}", name) == [("Terms", SENTENCE)]
    assert outline(f"# Terms\n\n{SENTENCE}", name) == [("Terms", SENTENCE)]
    assert texts("Dish,Price\nSoup,3\nTea,2\n", name) == ["Dish: Soup; Price: 3", "Dish: Tea; Price: 2"]
    prose = "Hello, Anna\nYes, we do\nThanks, Ben\nA PDF starts with %PDF-1.4"
    assert texts(prose, name) == [prose]


@pytest.mark.parametrize(
    ("content", "code", "advice"),
    [
        (b"", "file_empty", "empty"),
        (b" \r\n\t\n", "file_empty", "no text"),
        (b"<html><body><script>render()</script></body></html>", "file_empty", "JavaScript"),
        (saved(Document()), "file_empty", "no text"),
        (saved(Workbook()), "file_empty", "no text"),
        *(
            (picture(kind), "file_format_unsupported", "OCR")
            for kind in ("PNG", "JPEG", "TIFF", "WEBP", "BMP")
        ),
        (OLD_OFFICE, "file_format_unsupported", ".docx"),
        (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "document_processing_failed", "password"),
        (rb"{\rtf1 Terms}", "file_format_unsupported", ".docx"),
        (archive(), "file_format_unsupported", "Unpack"),
        (gzip.compress(b"Terms"), "file_format_unsupported", "Unpack"),
        (random.Random(1).randbytes(5000), "file_format_unsupported", "not a document"),
        (bytes(5000), "file_format_unsupported", "not a document"),
        (
            repacked(made("docx"), "word/document.xml", lambda xml: xml[:-50]),
            "document_processing_failed",
            "damaged",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_has_a_code_and_advice(content, code, advice):
    refused = refusal(content, "file")
    assert refused.code == code
    assert advice in refused.advice


def test_an_entity_in_an_office_file_cannot_read_another_file(tmp_path):
    (secret := tmp_path / "secret").write_text("marzipan")
    entity = f'?><!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode()
    content = repacked(
        made("docx"),
        "word/document.xml",
        lambda xml: xml.replace(b"?>", entity, 1).replace(b"week.", b"week.&e;"),
    )
    assert texts(content) == [SENTENCE]


def test_a_zip_bomb_is_refused_even_if_it_lies_about_its_size():
    size = limits.UNPACKED_PART_BYTES + 1
    bomb = repacked(made("docx"), "word/document.xml", lambda _: bytes(size))
    assert_too_large_in_little_memory(bomb)
    assert_too_large_in_little_memory(bomb.replace(size.to_bytes(4, "little"), (100).to_bytes(4, "little")))


def test_more_elements_than_fit_in_memory_are_refused():
    flood = b"<p/>" * (limits.MARKUP_ELEMENTS + 1)
    assert_too_large_in_little_memory(repacked(made("pptx"), "ppt/slides/slide1.xml", lambda _: flood))
    assert_too_large_in_little_memory(b"<html>" + flood)
    assert_too_large_in_little_memory(b"<html>" + b"<div>" * 100_000 + b"Deep")


def test_a_pdfs_stream_is_refused_however_often_it_was_packed():
    packed = zlib.compress(bytes(limits.UNPACKED_PART_BYTES + 1), 1)
    assert_too_large_in_little_memory(pdf_with_stream(packed))
    twice = zlib.compress(packed)
    assert_too_large_in_little_memory(pdf_with_stream(twice, b"/FlateDecode /FlateDecode"))
    assert_too_large_in_little_memory(pdf_with_stream(base64.a85encode(twice) + b"~>", b"/A85 /Fl /Fl"))


def test_a_sheet_whose_rows_reach_the_far_edge_is_refused():
    book = Workbook()
    for row in range(1, 200):
        book.active[f"XFD{row}"] = "far"
    assert refusal(saved(book)).code == "file_size_too_large"


def test_merged_cells_cannot_multiply_without_end():
    table = "<table><tr>" + "<th colspan=100 rowspan=9999>a" * 30_000 + "<tr><td>b" * 9999
    assert refusal(table, "a.html").code == "file_size_too_large"


def test_a_long_header_over_many_rows_cannot_multiply_without_end(monkeypatch):
    monkeypatch.setattr(limits, "EXTRACTED_CHARACTERS", 10_000)
    assert refusal(f"{'a' * 70},b\n" + "1,2\n" * 200, "a.csv").code == "file_size_too_large"
