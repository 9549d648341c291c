"""PowerPoint: each slide that is shown is a page, under its title, followed by its speaker notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.package import Package
from pptx.shapes.group import GroupShape
from pptx.util import Pt

from memory.knowledge.reading.blocks import Block, Heading, Part, Progress
from memory.knowledge.reading.office import checked_package
from memory.knowledge.reading.tables import Cell, row_texts

_FURNITURE = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
_DIAGRAM_DATA = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_SMALLEST_TITLE = Pt(24)
_MARGIN = 0.12


def read_slides(file: IO[bytes], progress: Progress) -> Iterator[Part]:
    with checked_package(file, "presentation"):
        # Presentation() would refuse a slide show (.ppsx) or a template, which are the same inside.
        deck: Any = Package.open(file).main_document_part.presentation
        slides = [(page, slide) for page, slide in enumerate(deck.slides, 1) if _is_shown(slide)]
        repeats = Counter(
            text
            for _page, slide in slides
            for text in {_margin_text(shape, deck) for shape in slide.shapes}
            if text
        )
        footers = {text for text, count in repeats.items() if count >= max(3, len(slides) / 2)}
        for done, (page, slide) in enumerate(slides):
            progress(done / len(slides))
            shapes = [
                shape
                for shape in slide.shapes
                if _is_on_slide(shape, deck) and _margin_text(shape, deck) not in {*footers, str(page)}
            ]
            title = _title(slide, shapes)
            yield Heading(title.text_frame.text if title else "", 1, page)
            for text in _texts(shape for shape in shapes if shape != title):
                yield Block(text, page=page)
            notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
            if notes is not None and notes.text.strip():
                yield Block(f"Speaker notes: {notes.text.strip()}", page=page)


def _is_shown(slide: Any) -> bool:
    return slide.element.get("show") not in ("0", "false")


def _is_on_slide(shape: Any, deck: Any) -> bool:
    edges = (shape.left, shape.top, shape.width, shape.height, deck.slide_width, deck.slide_height)
    if None in edges:
        return True
    left, top, width, height, right, bottom = edges
    return -width <= left < right and -height <= top < bottom


def _margin_text(shape: Any, deck: Any) -> str:
    """The text of a box at the slide's top or bottom edge, where people type their own footers."""
    if (
        shape.is_placeholder
        or not shape.has_text_frame
        or None in (shape.top, shape.height, deck.slide_height)
    ):
        return ""
    is_at_edge = shape.top > (1 - _MARGIN) * deck.slide_height or (
        shape.top + shape.height < _MARGIN * deck.slide_height
    )
    return shape.text_frame.text.strip() if is_at_edge else ""


def _title(slide: Any, shapes: list[Any]) -> Any:
    """The title's placeholder, or else the highest line of text in large type."""
    title = slide.shapes.title
    if title is not None and title.has_text_frame and title.text_frame.text.strip():
        return title
    large = [
        shape
        for shape in shapes
        if shape.has_text_frame
        and not _is_left_out(shape)
        and len(paragraphs := shape.text_frame.paragraphs) == 1
        and any(
            (run.font.size or paragraphs[0].font.size or 0) >= _SMALLEST_TITLE for run in paragraphs[0].runs
        )
    ]
    return min(large, key=lambda shape: shape.top or 0, default=None)


def _is_left_out(shape: Any) -> bool:
    is_hidden = shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")
    return bool(is_hidden) or (shape.is_placeholder and shape.placeholder_format.type in _FURNITURE)


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    """In the slide's own reading order, which is the one that screen readers follow."""
    for shape in shapes:
        if _is_left_out(shape):
            continue
        if isinstance(shape, GroupShape):
            yield from _texts(shape.shapes)
        elif shape.has_text_frame:
            yield from _paragraphs(shape)
        elif getattr(shape, "has_table", False):
            yield from _table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        else:
            for diagram in shape.element.iter("{*}relIds"):
                data = parse_xml(shape.part.related_part(diagram.get(_DIAGRAM_DATA)).blob)
                for paragraph in data.iter("{*}p"):
                    yield "".join(run.text or "" for run in paragraph.iter("{*}t"))


def _paragraphs(shape: Any) -> Iterator[str]:
    has_bullets = shape.is_placeholder and shape.placeholder_format.type in _BULLETED
    numbers: dict[int, int] = {}
    for paragraph in shape.text_frame.paragraphs:
        if not paragraph.text.strip():
            continue
        element, level = paragraph._p, paragraph.level
        numbering = element.xpath("a:pPr/a:buAutoNum")
        numbers = {at: count for at, count in numbers.items() if at < level + len(numbering)}
        if numbering:
            numbers[level] = numbers.get(level, int(numbering[0].get("startAt", 1)) - 1) + 1
            yield f"{numbers[level]}. {paragraph.text}"
        elif element.xpath("a:pPr/a:buChar") or (has_bullets and not element.xpath("a:pPr/a:buNone")):
            yield f"- {paragraph.text}"
        else:
            yield paragraph.text


def _table(table: Any) -> Iterator[str]:
    return row_texts(
        [
            Cell(cell.text, at == 0 and table.first_row, cell.span_width, cell.span_height)
            for cell in row.cells
            if not cell.is_spanned
        ]
        for at, row in enumerate(table.rows)
    )


def _chart(chart: Any) -> Iterator[str]:
    """A line for each series. python-pptx has classes for only some kinds of chart, so this reads the XML."""
    yield " ".join(chart.element.xpath("c:chart/c:title//a:t/text()"))
    for series in chart.element.xpath(".//c:ser"):
        labels = {point.get("idx"): point.findtext("{*}v") for point in series.xpath("c:cat//c:pt")[::-1]}
        values = [
            f"{labels[point.get('idx')]}: {float(point.findtext('{*}v')):.15g}"
            for point in series.xpath("c:val//c:pt[number(c:v) = number(c:v)]")
            if point.get("idx") in labels
        ]
        if values:
            yield "; ".join([*series.xpath("c:tx//c:v/text()"), *values])
