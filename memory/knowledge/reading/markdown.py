"""Markdown, by way of the HTML that it stands for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import Any

from lxml.html import defs
from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.knowledge.reading.blocks import Heading, Part
from memory.knowledge.reading.html import parse_html, read_tree
from memory.knowledge.reading.html_furniture import NEVER_SHOWN, drop_hidden, drop_link_lists
from memory.knowledge.reading.plain_text import SHORTEST_WRAPPED

# The parser takes a hundred times the memory of its text, so a long file is given to it in pieces.
_PIECE = 200_000
_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n((?=[\w-]+ ?[:=]).{0,5000}?\n)(?:\1|\.\.\.)[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"""^title ?[:=] *["']?(.+?)["']? *$""", re.MULTILINE)
_HEADING_ID = re.compile(r" *\{#[\w-]+\}(?=</h\d>)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_TABLE_RULE = re.compile(r"\|? *:?-+:? *(?:\| *:?-+:? *)+\|?\s*")
_TAG = re.compile(r"</?([A-Za-z][\w-]*)[^<>]*>")
_TAGS = defs.tags | {"details", "main", "picture", "template"}
_CLOSED_IN_A_LINE = _TAGS - {"br", "hr", "wbr", "p", "li", "tr", "td", "th", "dt", "dd"}


def read_markdown(lines: Iterable[str]) -> Iterator[Part]:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    # A footnote has the form of a link's definition, which would not be shown.
    pieces = (re.sub(r"(?m)^\[\^", r"\\[^", piece) for piece in _pieces(lines))
    references: dict[str, Any] = {}
    for number, piece in enumerate(pieces):
        if number == 0 and (front := _FRONT_MATTER.match(piece)):
            piece = piece[front.end() :]
            if (title := _TITLE.search(front[2])) and not piece.lstrip().startswith("# "):
                yield Heading(title[1], 0)
        tokens = parser.parse(piece, references)
        _escape_false_tags(tokens)
        _keep_short_lines(tokens)
        tree = parse_html(_HEADING_ID.sub("", parser.renderer.render(tokens, parser.options, references)))
        drop_hidden(tree)
        drop_link_lists(tree, within_page=True)
        yield from read_tree(tree)


def _escape_false_tags(tokens: Sequence[Token]) -> None:
    """What only looks like a tag is text: <your-key>, List<String>, or a <title> that is never closed."""
    _escape([token for token in tokens if token.type == "html_block"], NEVER_SHOWN)
    for token in tokens:
        _escape([child for child in token.children or () if child.type == "html_inline"], _CLOSED_IN_A_LINE)


def _escape(raw: Sequence[Token], must_close: Collection[str]) -> None:
    closed = {tag[1].lower() for token in raw for tag in _TAG.finditer(token.content) if tag[0][1] == "/"}

    def escaped(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        # One with attributes is meant as a tag, but must not hide all that follows it.
        is_suspect = name in NEVER_SHOWN or tag[0] == f"<{tag[1]}>"
        is_text = name not in _TAGS or (is_suspect and name in must_close and name not in closed)
        return escape(tag[0]) if is_text else tag[0]

    for token in raw:
        token.content = _TAG.sub(escaped, token.content)


def _keep_short_lines(tokens: Sequence[Token]) -> None:
    """Pasted text often has an item on each line, as opening hours do, which Markdown would run together."""
    for token in tokens:
        breaks = (child for child in token.children or () if child.type in ("softbreak", "hardbreak"))
        for line_break, (line, following) in zip(breaks, pairwise(token.content.split("\n")), strict=False):
            if len(line) < SHORTEST_WRAPPED and not following.lstrip()[:1].islower():
                line_break.type = "hardbreak"


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    """Cut at a blank line outside code if there is one. A piece that starts within either says so again."""
    piece: list[str] = []
    size, fence, table_head = 0, "", ""
    for line in lines:
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        elif not line.strip():
            table_head = ""
        elif piece and not fence and len(line) < 2000 and _TABLE_RULE.fullmatch(line):
            table_head = piece[-1] + line
        piece.append(line)
        size += len(line)
        if size > (2 * _PIECE if fence or line.strip() else _PIECE):
            yield "".join(piece)
            piece, size = [f"{fence}\n" if fence else table_head], 0
    yield "".join(piece)
