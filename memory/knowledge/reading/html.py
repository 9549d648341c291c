"""HTML: a page's title and links, and the blocks of its content."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

from lxml import etree, html
from lxml.html import HtmlElement

from memory import limits
from memory.errors import Refused
from memory.knowledge.reading.blocks import (
    TOO_LARGE,
    UNSUPPORTED,
    Block,
    Heading,
    Page,
    Part,
    Unreadable,
    too_large,
    under_headings,
)
from memory.knowledge.reading.headings import CALLOUTS
from memory.knowledge.reading.html_furniture import HEADINGS, content_of
from memory.knowledge.reading.tables import Cell, Row, row_texts
from memory.text.cleaning import clean, one_line, shorten
from memory.text.decoding import DecodedFile

_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "button", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"),
    *("li", "main", "ol", "p", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_DECLARED = re.compile(
    rb"""<(?:meta[^<>]{0,200}charset|\?xml[^<>]{0,50}encoding)\s*=\s*["']?([\w-]+)""", re.I
)
# As browsers do: pages that name the first are written in the second, which is larger.
_SUPERSETS = {"iso-8859-1": "cp1252", "latin1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_DOCUMENT_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_REFRESH = re.compile(r"""url\s*=\s*["']?([^"']+)""", re.IGNORECASE)
_LONGEST_DATA_CELL = 2_000


def read_html(data: bytes) -> Iterator[Part]:
    return read_tree(content_of(parse_html(decode_html(data))))


def read_html_page(data: bytes, url: str, charset: str | None) -> Page:
    tree = parse_html(decode_html(data, charset))
    title = tree.findtext("head/title") or tree.xpath("string(//h1)")
    robots = " ".join(
        meta.get("content", "").lower()
        for meta in tree.iter("meta")
        if meta.get("name", "").lower() == "robots"
    )
    rules = set(re.findall(r"[\w:-]+", robots))
    links = [] if rules & {"nofollow", "none"} else _links(tree, url)
    blocks = list(under_headings(read_tree(content_of(tree))))
    return Page(
        shorten(clean(title), limits.NAME_CHARACTERS), blocks, links, bool(rules & {"noindex", "none"})
    )


def decode_html(data: bytes, charset: str | None = None) -> str:
    """What is valid Unicode is read as such, since servers and templates often declare otherwise."""
    try:
        source = DecodedFile(io.BytesIO(data)) if data else DecodedFile(io.BytesIO(), "utf-8")
        if source.guessed:
            for label in (charset or "", *(name.decode() for name in _DECLARED.findall(data[:4096]))):
                if not label.lower().startswith("utf"):
                    with suppress(LookupError, ValueError):
                        return data.decode(_SUPERSETS.get(label.lower(), label))
        with source.text() as text:
            return text.read()
    except Refused:
        raise Unreadable(UNSUPPORTED, "The page is not text. Add it as HTML or PDF.") from None


def parse_html(text: str) -> HtmlElement:
    if text.count("<") - text.count("</") > limits.MARKUP_ELEMENTS:
        raise too_large(f"The page has more than {limits.MARKUP_ELEMENTS:,} elements.")
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows the end of the document, and this parser would not.
    tree = etree.fromstring(_DOCUMENT_END.sub("", clean(text)).encode() or b" ", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise Unreadable(TOO_LARGE, "The page nests more than 2,048 elements. Save it as PDF, and add that.")
    return html.Element("html") if tree is None else tree


def _links(tree: HtmlElement, url: str) -> list[str]:
    with suppress(ValueError):
        url = urljoin(url, tree.xpath("string(//base/@href)").strip())
    links: dict[str, None] = {}
    for element in tree.iter("a", "area", "frame", "iframe", "meta"):
        target = element.get("href") or element.get("src")
        if element.get("http-equiv", "").lower() == "refresh":
            target = "".join(_REFRESH.findall(element.get("content", "")))
        if target and "nofollow" not in element.get("rel", "").lower():
            with suppress(ValueError):
                links[urldefrag(urljoin(url, target.strip())).url] = None
    return [link for link in links if link.lower().startswith(("http://", "https://"))]


class _Paragraph:
    """The text since the last edge of a block, and the list marker or term that is to go before it."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.lead = ""

    def add(self, text: str | None) -> None:
        if text:
            self.pieces.append(text.replace("\n", " "))

    def take(self) -> str:
        lines = "".join(self.pieces).split("\n")
        self.pieces.clear()
        return "\n".join(filter(None, map(one_line, lines)))

    def end(self) -> Iterator[Block]:
        if self.pieces and (text := self.take()):
            yield Block(self.lead + text)
            self.lead = ""

    def end_lead(self) -> Iterator[Block]:
        if self.lead.endswith(": "):
            yield Block(self.lead[:-2])
        self.lead = ""


def read_tree(root: HtmlElement, *, flat: bool = False) -> Iterator[Part]:
    """`flat` is for the inside of a cell or a heading, where further tables and headings are only text."""
    paragraph = _Paragraph()
    numbers: list[int | None] = []
    # No recursion: unclosed tags can nest a page deeper than Python's stack.
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "end":
            if (tag == "dt" or _titles_callout(element)) and (term := paragraph.take()):
                yield from paragraph.end_lead()
                paragraph.lead = f"{term.rstrip(':')}: "
            elif tag in _BLOCK_TAGS or tag in HEADINGS:
                yield from paragraph.end()
            if tag in ("li", "dd", "dl"):
                yield from paragraph.end_lead()
            elif tag in ("ol", "ul"):
                numbers.pop()
            if element is not root:
                paragraph.add(element.tail)
            continue
        if (whole := _read_whole(element, flat)) is not None:
            yield from paragraph.end()
            yield from paragraph.end_lead()
            yield from whole
            walk.skip_subtree()
            continue
        if tag in _BLOCK_TAGS:
            yield from paragraph.end()
        if tag in ("ol", "ul"):
            numbers.append(_number(element, "start") if tag == "ol" else None)
        elif tag == "li":
            yield from paragraph.end_lead()
            paragraph.lead = "" if flat else "- "
            if numbers and numbers[-1] is not None:
                number = _number(element, "value", numbers[-1])
                paragraph.lead, numbers[-1] = f"{number}. ", number + 1
        elif tag == "br":
            paragraph.pieces.append("\n")
        elif tag == "img" and flat:
            # In a table, a picture of a tick is often the whole answer.
            paragraph.add(f" {element.get('alt', '')} ")
        elif tag == "sup" and (element.text or "").lstrip("-−").isdigit():
            paragraph.add("^")
        paragraph.add(element.text)
    yield from paragraph.end()
    yield from paragraph.end_lead()


def _read_whole(element: HtmlElement, flat: bool) -> Iterator[Part] | None:
    """The parts of an element that is read in one go. None for any other."""
    if element.tag == "pre":
        for line_break in element.iter("br"):
            line_break.text = "\n"
        return iter([Block(element.text_content())])
    if flat or _titles_callout(element):
        return None
    if element.tag in HEADINGS or element.get("role") == "heading":
        level = int(element.tag[1]) if element.tag in HEADINGS else _number(element, "aria-level", 2)
        text = _flat_text(element)
        return iter([Heading(text, level)] if text else [])
    if element.tag == "table" and _holds_data(element):
        return _read_table(element)
    return None


def _titles_callout(element: HtmlElement) -> bool:
    """The title of a box such as "Note", which is no heading of the text that follows the box."""
    if element.tag not in HEADINGS[1:] and "admonition-title" not in element.get("class", ""):
        return False
    box = element.getparent()
    return box.tag in ("aside", "blockquote") or not CALLOUTS.isdisjoint(box.get("class", "").split())


def _flat_text(element: HtmlElement) -> str:
    if not len(element):
        return one_line(element.text or "")
    return " ".join(part.text for part in read_tree(element, flat=True))


def _table_rows(table: HtmlElement) -> list[HtmlElement]:
    return table.xpath("thead/tr") + table.xpath("tr | tbody/tr | form/tr") + table.xpath("tfoot/tr")


def _holds_data(table: HtmlElement) -> bool:
    """Other tables only lay a page out."""
    rows = _table_rows(table)
    cells = [cell for row in rows for cell in row.iterchildren("td", "th")]
    if table.get("role") in ("presentation", "none") or len(cells) <= len(rows):
        return False
    # Broken markup can leave text outside the cells, where the rows would not have it.
    inside = sum(_letters(part) for part in (*cells, *table.iterchildren("caption")))
    if inside < _letters(table):
        return False
    if table.find("thead") is not None or any(cell.tag == "th" for cell in cells):
        return True
    return (
        len(rows) > 1
        and next(table.iterdescendants("table", "h1", "h2", "h3"), None) is None
        and all(_letters(cell) <= _LONGEST_DATA_CELL for cell in cells)
    )


def _letters(element: HtmlElement) -> int:
    return sum(map(len, element.text_content().split()))


def _read_table(table: HtmlElement) -> Iterator[Part]:
    yield from (Block(_flat_text(caption)) for caption in table.iterchildren("caption"))
    yield from map(Block, row_texts(map(_cells, _table_rows(table))))


def _cells(row: HtmlElement) -> Row:
    cells = []
    for cell in row.iterchildren("td", "th"):
        is_bold = any(_letters(bold) == _letters(cell) for bold in cell.iter("b", "strong"))
        marked = cell.tag == "th" or row.getparent().tag == "thead" or is_bold
        spans = min(_number(cell, "colspan"), 100) or 1, _number(cell, "rowspan")
        cells.append(Cell(_flat_text(cell), marked, *spans))
    return cells


def _number(element: HtmlElement, attribute: str, default: int = 1) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
