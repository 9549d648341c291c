"""Word: the body as it reads with all changes accepted, with its text boxes and footnotes.

python-docx opens the file. Its paragraphs leave out insertions, fields and boxes, so this walks their XML.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.package import Package

from memory.knowledge.reading.blocks import Block, Heading, Part, Progress
from memory.knowledge.reading.contents import CONTENTS_TITLE
from memory.knowledge.reading.headings import level_of_size, reads_as_heading
from memory.knowledge.reading.office import checked_package
from memory.knowledge.reading.tables import Cell, Row, row_texts
from memory.knowledge.reading.word_numbering import Numbering, value_of

_PARAGRAPH, _TABLE, _ROW, _CELL, _RUN, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:r", "w:t"))
_CONTROL, _BOX, _PAGE_START = map(qn, ("w:sdt", "w:txbxContent", "w:lastRenderedPageBreak"))
_FORMULA_RUN, _FORMULA_TEXT = qn("m:r"), qn("m:t")
_CHARACTERS = {
    qn("w:tab"): " ",
    qn("w:ptab"): " ",
    qn("w:br"): "\n",
    qn("w:cr"): "\n",
    qn("w:noBreakHyphen"): "-",
}
# A drawing is there twice, the second time for older versions of Word.
_NOT_SHOWN = {
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_HEADING_STYLE = re.compile(r"heading ?(\d)")
_NAVIGATION_STYLE = re.compile(r"(?:toc|index) ?(?:\d|heading)|table of figures")
_OFF = (None, "0", "false", "off")
_NOTES = {"footnote": RELATIONSHIP_TYPE.FOOTNOTES, "endnote": RELATIONSHIP_TYPE.ENDNOTES}


def read_word(file: IO[bytes], progress: Progress) -> Iterator[Part]:
    with checked_package(file, "Word file"):
        # Document() would refuse a template or a file with macros, which are the same inside.
        reader = _Reader(Package.open(file).main_document_part)
        children = list(_within(reader.body, _PARAGRAPH, _TABLE))
        for done, child in enumerate(children):
            if done % 200 == 0:
                progress(done / len(children))
            yield from reader.read(child)


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, through content controls, links and tracked insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN and not (child.tag == _CONTROL and _is_filler(child)):
            yield from _within(child, *tags)


def _is_filler(control: Any) -> bool:
    """A table of contents, or a prompt such as "Click here to enter a date"."""
    is_contents = value_of(control, "sdtPr/docPartObj/docPartGallery") == "Table of Contents"
    return is_contents or value_of(control, "sdtPr/showingPlcHdr") not in _OFF


def _related(document: Any, relationship: str) -> Any:
    with suppress(KeyError):
        return parse_xml(document.part_related_by(relationship).blob)
    return OxmlElement("w:body")


class _Reader:
    def __init__(self, document: Any) -> None:
        root = document.element if hasattr(document, "element") else parse_xml(document.blob)
        self.body = root.find(qn("w:body"))
        styles = _related(document, RELATIONSHIP_TYPE.STYLES)
        self._styles = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
        self._style_values: dict[tuple[str | None, str], str | None] = {}
        self._numbering = Numbering(_related(document, RELATIONSHIP_TYPE.NUMBERING))
        self._notes = {
            (qn(f"w:{kind}Reference"), note.get(qn("w:id"))): note
            for kind, relationship in _NOTES.items()
            for note in _related(document, relationship)
        }
        # Only Word knows where pages end. It marks the places when it saves, and other programs do not.
        self._page = 1 if next(self.body.iter(_PAGE_START), None) is not None else None
        self._default_size = self._style_value("Normal", "rPr/sz") or value_of(
            styles, "docDefaults/rPrDefault/rPr/sz"
        )
        sizes: Counter[float] = Counter()
        for paragraph in self.body.iterchildren(_PARAGRAPH):
            for run in paragraph.iterchildren(_RUN):
                sizes[self._size(run, paragraph)] += len(run.findtext(_TEXT) or "")
        self._body_size = max(sizes, key=sizes.__getitem__, default=0)

    def read(self, element: Any) -> Iterator[Part]:
        if element.tag == _TABLE:
            yield from self._table(element)
        else:
            yield from self._paragraph(element)

    def _style_value(self, style_id: str | None, path: str) -> str | None:
        if (style_id, path) not in self._style_values:
            # Set first, so that styles that are based on each other come to an end.
            self._style_values[style_id, path] = None
            if (style := self._styles.get(style_id)) is not None:
                value = value_of(style, path) or self._style_value(value_of(style, "basedOn"), path)
                self._style_values[style_id, path] = value
        return self._style_values[style_id, path]

    def _paragraph_value(self, paragraph: Any, path: str) -> str | None:
        return value_of(paragraph, path) or self._style_value(value_of(paragraph, "pPr/pStyle"), path)

    def _run_value(self, run: Any, paragraph: Any, path: str) -> str | None:
        return (
            value_of(run, path)
            or self._style_value(value_of(run, "rPr/rStyle"), path)
            or self._style_value(value_of(paragraph, "pPr/pStyle"), path)
        )

    def _size(self, run: Any, paragraph: Any) -> float:
        half_points = self._run_value(run, paragraph, "rPr/sz") or self._default_size or ""
        return int(half_points) / 2 if half_points.isdecimal() else 10

    def _runs(self, paragraph: Any) -> list[Any]:
        runs = _within(paragraph, _RUN, _FORMULA_RUN)
        return [
            run
            for run in runs
            if all(self._run_value(run, paragraph, path) in _OFF for path in ("rPr/vanish", "rPr/strike"))
        ]

    def _is_bold(self, paragraph: Any) -> bool:
        runs = [run for run in self._runs(paragraph) if (run.findtext(_TEXT) or "").strip()]
        return all(self._run_value(run, paragraph, "rPr/b") not in _OFF for run in runs)

    def _paragraph(self, paragraph: Any) -> Iterator[Part]:
        text, page, attached = "", self._page, []
        runs = self._runs(paragraph)
        for run in runs:
            if value_of(run, "rPr/vertAlign") == "superscript" and (run.findtext(_TEXT) or "").isdigit():
                text += "^"
            for child in run:
                if child.tag in (_TEXT, _FORMULA_TEXT):
                    text += child.text or ""
                elif child.tag in _CHARACTERS:
                    text += _CHARACTERS[child.tag]
                elif child.tag == _PAGE_START and self._page:
                    self._page += 1
                    page = page if text.strip() else self._page
                elif (note := self._notes.pop((child.tag, child.get(qn("w:id"))), None)) is not None:
                    attached.append(note)
                else:
                    attached += _within(child, _BOX)
        style = (self._style_value(value_of(paragraph, "pPr/pStyle"), "name") or "").lower()
        if text.strip() and not _is_navigation(paragraph, style, text):
            marker = self._numbering.next_marker(
                self._paragraph_value(paragraph, "pPr/numPr/numId") or "",
                int(self._paragraph_value(paragraph, "pPr/numPr/ilvl") or 0),
            )
            level = self._level(paragraph, style)
            if level is None and marker != "- " and style not in ("subtitle", "caption"):
                level = self._level_by_looks(paragraph, runs, text)
            yield Block(marker + text, page=page) if level is None else Heading(marker + text, level, page)
        for each in attached:
            for child in _within(each, _PARAGRAPH, _TABLE):
                yield from (Block(part.text, page=page) for part in self.read(child))

    def _level(self, paragraph: Any, style: str) -> float | None:
        if named := _HEADING_STYLE.fullmatch(style):
            return int(named[1])
        outline = int(self._paragraph_value(paragraph, "pPr/outlineLvl") or 9)
        return 0 if style == "title" else outline + 1 if outline < 9 else None

    def _level_by_looks(self, paragraph: Any, runs: list[Any], text: str) -> float | None:
        """Many people make a heading with the bold button."""
        if not reads_as_heading(text):
            return None
        size = min((self._size(run, paragraph) for run in runs if run.findtext(_TEXT)), default=0)
        return level_of_size(size, self._body_size, self._is_bold(paragraph))

    def _table(self, table: Any) -> Iterator[Part]:
        rows = [row for row in _within(table, _ROW) if value_of(row, "trPr/del") is None]
        if all(len(list(_within(row, _CELL))) < 2 for row in rows):
            # A frame around text.
            for row in rows:
                for child in _within(row, _PARAGRAPH, _TABLE):
                    yield from self.read(child)
            return
        pages: list[int | None] = []
        cells = list(self._rows(rows, pages))
        for text, page in zip(row_texts(cells), pages, strict=True):
            yield Block(text, page=page)

    def _rows(self, rows: list[Any], pages: list[int | None]) -> Iterator[Row]:
        above: dict[int, Cell] = {}
        for row in rows:
            is_header = value_of(row, "trPr/tblHeader") not in _OFF
            column = min(int(value_of(row, "trPr/gridBefore") or 0), 100)
            cells = [Cell("")] * column
            start, ends = self._page, []
            for cell in _within(row, _CELL):
                # Each cell of a row marks the same page's start.
                self._page = start
                children = list(_within(cell, _PARAGRAPH, _TABLE))
                parts = [part for child in children for part in self.read(child)]
                ends.append((self._page or 0, parts[0].page or 0 if parts else 0))
                if value_of(cell, "tcPr/vMerge") in (None, "restart") or column not in above:
                    marked = is_header or all(map(self._is_bold, cell.iter(_PARAGRAPH)))
                    width = min(int(value_of(cell, "tcPr/gridSpan") or 1), 100)
                    above[column] = Cell(" ".join(part.text for part in parts), marked, width)
                cells.append(above[column])
                column += above[column].columns
            self._page = max((end for end, _first in ends), default=0) or start
            pages.append(max((first for _end, first in ends), default=0) or start)
            yield cells


def _is_navigation(paragraph: Any, style: str, text: str) -> bool:
    if CONTENTS_TITLE.fullmatch(text) and (following := paragraph.getnext()) is not None:
        # Otherwise it may head the contents of a box.
        return "TOC" in _fields(following) or style == "toc heading"
    return bool(_NAVIGATION_STYLE.fullmatch(style)) or "PAGEREF _Toc" in _fields(paragraph)


def _fields(element: Any) -> str:
    return "".join(field.text or "" for field in element.iter(qn("w:instrText")))
