"""Markdown, by way of the HTML that it stands for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

from lxml.html import defs
from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.knowledge.reading.blocks import Heading, Part
from memory.knowledge.reading.html import parse_html, read_tree
from memory.knowledge.reading.html_furniture import drop_hidden, drop_link_lists

# The parser takes a hundred times the memory of its text, so a long file is given to it in pieces.
_PIECE = 200_000
_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n((?=[\w-]+ ?[:=]).{0,5000}?\n)(?:\1|\.\.\.)[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"""^title ?[:=] *["']?(.+?)["']? *$""", re.MULTILINE)
_HEADING_ID = re.compile(r" *\{#[\w-]+\}(?=</h\d>)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_TABLE_RULE = re.compile(r"\|? *:?-+:? *(?:\| *:?-+:? *)+\|?\s*")
_TAG = re.compile(r"</?([A-Za-z][\w-]*)[^<>]*>")
_TAGS = defs.tags | {"details", "main", "picture", "template"}


def read_markdown(lines: Iterable[str]) -> Iterator[Part]:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.add_render_rule("html_inline", _raw_html)
    parser.add_render_rule("html_block", _raw_html)
    # A footnote has the form of a link's definition, which would not be shown.
    pieces = (re.sub(r"(?m)^\[\^", r"\\[^", piece) for piece in _pieces(lines))
    references: dict[str, Any] = {}
    for number, piece in enumerate(pieces):
        if number == 0 and (front := _FRONT_MATTER.match(piece)):
            piece = piece[front.end() :]
            if (title := _TITLE.search(front[2])) and not piece.lstrip().startswith("# "):
                yield Heading(title[1], 0)
        tree = parse_html(_HEADING_ID.sub("", parser.render(piece, references)))
        drop_hidden(tree)
        drop_link_lists(tree, within_page=True)
        yield from read_tree(tree)


def _raw_html(_renderer: Any, tokens: Sequence[Token], at: int, *_rest: Any) -> str:
    """What only looks like a tag, such as <your-key> or List<String>, is text."""
    return _TAG.sub(lambda tag: tag[0] if tag[1].lower() in _TAGS else escape(tag[0]), tokens[at].content)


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
