"""Finding a printed table of contents or index.

A price list also has dots and numbers, so the numbers must rise as pages do, under a title or at length.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from memory.knowledge.reading.blocks import Heading, Part

CONTENTS_TITLE = re.compile(
    r"\s*(?:(?:table of )?contents|list of (?:tables|figures|examples)|on this page|inhaltsverzeichnis"
    r"|table des matières|sommaire|índice|indice|inhoudsopgave|sumário|содержание|目次|目录):?\s*",
    re.IGNORECASE,
)

_ENTRY = re.compile(r"(?:(?P<dots>(?:[.·…_] ?){3})\s{0,3}|\t|  |\. )(?P<page>\d{1,4}|[ivxl]{1,6})$")
_INDEX_ENTRY = re.compile(r", \d{1,4}(?:[-–]\d{1,4})?$|^\w$", re.MULTILINE)
_FEWEST_ENTRIES = 2
_FEWEST_UNTITLED = 6
_MOST_LINES_BETWEEN = 3


def contents_lines(lines: Sequence[str], last_page: int, *, continued: bool = False) -> set[int]:
    """The positions of its lines and its title. `continued`: the lines before these ended in one."""
    runs: list[dict[int, re.Match[str]]] = []
    for at, line in enumerate(lines):
        if entry := _ENTRY.search(line[-30:]):
            is_near = runs and at - next(reversed(runs[-1])) <= _MOST_LINES_BETWEEN + 1
            if not is_near or CONTENTS_TITLE.fullmatch(lines[at - 1]):
                runs.append({})
            runs[-1][at] = entry
    found: set[int] = set()
    for run in runs:
        first, last = min(run), max(run)
        pages = [int(entry["page"]) for entry in run.values() if entry["page"].isdigit()]
        if sum(after < before for before, after in pairwise(pages)) > len(pages) // 8:
            continue
        dotted = sum(bool(entry["dots"]) for entry in run.values())
        titles = [at for at in range(max(first - 3, 0), first) if CONTENTS_TITLE.fullmatch(lines[at])]
        is_within = max(pages, default=0) <= last_page
        if titles and len(run) >= _FEWEST_ENTRIES and (dotted or is_within):
            found.update(range(titles[0], last + 1))
        elif continued and first <= 1 and (dotted or is_within):
            found.update(range(last + 1))
        elif dotted >= _FEWEST_UNTITLED and is_within:
            found.update(range(first, last + 1))
    return found


def without_index(parts: Iterable[Part]) -> Iterator[Part]:
    """Less the entries at the back of a book, such as "refunds, 12, 40", and the letters between them."""
    in_index = False
    for part in parts:
        if isinstance(part, Heading) and len(part.text) > 1:
            in_index = part.text.lower() == "index"
            yield Heading("", part.level) if in_index else part
        elif not (in_index and _INDEX_ENTRY.search(part.text)):
            yield part
