"""Taking out of a page what is not its content: what is hidden, navigation, and the site's frame.

A class name alone proves little (a restaurant's "menu" is content), so most need a second sign.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lxml import etree
from lxml.html import HtmlElement

from memory.knowledge.reading.contents import CONTENTS_TITLE

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

NEVER_SHOWN = (
    *("title", "script", "style", "template", "noscript", "noframes", "svg", "canvas", "iframe", "audio"),
    *("video", "select", "datalist", "textarea", "dialog", "annotation", "rt", "rp", "del", "s", "strike"),
)
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|text-indent)\s*:\s*-\d{4})", re.I
)
# Layouts set these on containers, and undo them further in or as the page scrolls.
_VANISHING_STYLE = re.compile(r"(?<![\w-])(?:font-size|opacity)\s*:\s*0(?:px|pt|r?em|%)?\s*(?:;|!|$)", re.I)
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden", "sr-only", "visually-hidden", "screen-reader-text"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|x+l)[:-](?:block|flex|grid|inline|table)")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
_CSS_NAME = re.compile(r"[.#][\w-]+")

_FRAME_ROLES = {"navigation", "search", "menu", "menubar", "dialog", "alertdialog", "doc-toc", "doc-index"}
_NAVIGATION_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|toc|toctree|pagination|pager|related|share|social|skip)(?![a-z])"
    r"|sidebar"
)
_FRAME_NAME = re.compile(
    r"nav(?:header|footer)|breadcrumbs?|(?:site|page)[-_]?footer|footer|ft|mw-editsection"
    r"|(?:cookies?|consent|gdpr)[-_]?(?:banner|bar|consent|notice|popup|modal)"
)
_WRAPPER_NAME = re.compile(r"(?<![a-z])(?:has|with|no|layout|page|content)(?![a-z])")
_NEVER_NAVIGATION = ("html", "body", "main", "article", "section", *HEADINGS)
_PAGER_RELATIONS = {"next", "prev", "previous", "up"}
_PAGER_LABEL = re.compile(r"\W*(?:next|prev|previous|up)\s*:\s*", re.IGNORECASE)
_LONGEST_PAGER_LABEL = 12
_MOST_PAGER_LINKS = 8
_LONGEST_LINK = 120
_FEWEST_LINKS = 3
_MOST_UNLINKED = 150


def content_of(tree: HtmlElement) -> HtmlElement:
    """The element that holds the page's content. The tree is changed."""
    drop_hidden(tree)
    whole = _size(tree)
    _drop([element for element in tree.iter() if _is_frame(element, whole)])
    drop_link_lists(tree)
    mains = tree.xpath("//main | //*[@role='main']")
    if not mains or _size(mains[0]) < _size(tree) / 2:
        return tree
    if mains[0].find(".//h1") is None:
        for title in mains[0].xpath("preceding::h1[1]"):
            mains[0].insert(0, title)
            title.tail, mains[0].text = mains[0].text, None
    return mains[0]


def drop_hidden(tree: HtmlElement) -> None:
    """What a reader can open, such as a tab or the answer to a question, is not hidden."""
    names = _hidden_by_stylesheet(
        "".join(sheet.text or "" for sheet in tree.iter("style") if not sheet.get("media"))
    )
    etree.strip_elements(tree, *NEVER_SHOWN, with_tail=False)
    openable = {name for value in tree.xpath("//@aria-controls") for name in value.split()}
    _drop([element for element in tree.iter() if _is_hidden(element, names, openable)])


def _hidden_by_stylesheet(css: str) -> set[str]:
    """Such as ".note" and "#note": what a plain rule hides, and no rule shows."""
    hidden: set[str] = set()
    shown: set[str] = set()
    open_rules: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", _CSS_COMMENT.sub("", css)):
        if brace == "{":
            open_rules.append(text)
        elif open_rules:
            selectors = open_rules.pop()
            if not _HIDING_STYLE.search(text):
                shown.update(_CSS_NAME.findall(selectors) if "display" in text or "visib" in text else ())
            elif not open_rules:
                hidden.update(selector.strip() for selector in selectors.split(","))
    return hidden - shown


def _is_hidden(element: HtmlElement, hidden_names: set[str], openable: set[str]) -> bool:
    if not element.attrib or element.tag in ("html", "body", "main"):
        return False
    if element.get("id") in openable or element.get("role") == "tabpanel":
        return False
    classes, style = element.get("class", ""), element.get("style", "")
    is_mark = element.tag == "a" and "#" in element.get("href", "") and element.text in ("¶", "#", "§", "↩")
    return bool(
        is_mark
        or element.get("hidden", "until-found") != "until-found"
        or (element.get("aria-hidden") == "true" and element.find(".//h1") is None)
        or _HIDING_STYLE.search(style)
        or (_VANISHING_STYLE.search(style) and not len(element) and "transform" not in style)
        or (_HIDING_CLASSES.intersection(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes))
        or hidden_names.intersection([f"#{element.get('id')}", *(f".{name}" for name in classes.split())])
    )


def _names(element: HtmlElement) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}".lower()


def _is_frame(element: HtmlElement, whole: int) -> bool:
    tag, role = element.tag, element.get("role")
    if tag == "button":
        # In an accordion the question is a button.
        opens = element.get("aria-controls") or element.get("aria-expanded") or "?" in element.text_content()
        return not opens and next(element.iterancestors(*HEADINGS, "dt", "summary"), None) is None
    if tag == "nav" or role in _FRAME_ROLES:
        # One that is never closed swallows the page.
        return not element.xpath(".//main | .//article | .//*[@role='main']")
    is_edge = tag in ("header", "footer") or role in ("banner", "contentinfo")
    if not is_edge and not (element.attrib and any(map(_FRAME_NAME.fullmatch, _names(element).split()))):
        return False
    if is_edge and next(element.iterancestors("article", "main", "section", "blockquote"), None) is not None:
        return False
    is_section = tag == "section" or "section" in element.get("class", "").split()
    has_title = bool(element.xpath(".//h1[not(.//a)] | .//main | .//article"))
    return not is_section and not has_title and _size(element) < (whole if is_edge else max(whole / 2, 500))


@dataclass
class _Counts:
    letters: int = 0
    linked: int = 0
    links: int = 0
    turns_page: bool = False
    """One of the links says that it leads to the next page, the previous one, or up."""
    dropped: int = 0
    """The letters of the link lists inside, which are in none of the other counts."""


def drop_link_lists(tree: HtmlElement, *, within_page: bool = False) -> None:
    """Menus and tables of contents, whose text is nearly all links. `within_page`: links to "#" only."""
    doomed = []
    open_counts = [_Counts()]
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        if event == "start":
            open_counts.append(_Counts(_letters(element.text)))
            continue
        counts, parent = open_counts.pop(), open_counts[-1]
        target = element.get("href") if element.tag == "a" else None
        if target is not None and 0 < counts.letters <= _LONGEST_LINK:
            is_contact = target.startswith(("mailto:", "tel:"))
            if target.startswith("#") or not (within_page or is_contact):
                counts.linked, counts.links = counts.letters, 1
                counts.turns_page = not _PAGER_RELATIONS.isdisjoint(element.get("rel", "").lower().split())
        is_list = _is_link_list(element, counts)
        is_navigation = _is_named_navigation(element, counts) or _is_pager(element, counts)
        if is_navigation or (is_list and not _is_introduced(element)):
            doomed.append(element)
            counts = _Counts(dropped=counts.dropped + counts.letters)
        elif is_list:
            # A list that is kept must not make a menu of the element around it.
            counts = _Counts(counts.letters)
        parent.letters += counts.letters + _letters(element.tail)
        parent.linked += counts.linked
        parent.links += counts.links
        parent.turns_page |= counts.turns_page
        parent.dropped += counts.dropped
    titles = [element.getprevious() for element in doomed]
    _drop(title for title in titles if title is not None and _is_contents_title(title))
    _drop(doomed)


def _is_contents_title(element: HtmlElement) -> bool:
    return bool(CONTENTS_TITLE.fullmatch(element.text_content()))


def _is_named_navigation(element: HtmlElement, counts: _Counts) -> bool:
    if not (counts.links or counts.dropped) or element.tag in _NEVER_NAVIGATION:
        return False
    names, unlinked = _names(element), counts.letters - counts.linked
    if "toc" in names.split() and counts.links >= _FEWEST_LINKS:
        return True
    is_named = element.tag == "aside" or (_NAVIGATION_NAME.search(names) and not _WRAPPER_NAME.search(names))
    # A heading can link back to the table of contents, with a class that says so.
    return bool(
        is_named
        and unlinked < min(counts.linked + counts.dropped, _MOST_UNLINKED)
        and element.getparent().tag not in HEADINGS
        and not element.xpath(".//h1[not(.//a)] | .//main | .//article")
    )


def _is_pager(element: HtmlElement, counts: _Counts) -> bool:
    """Such as "Next: Repairs, Up: Returns", in which the links have a label each and nothing more."""
    if element.tag not in ("p", "div", "ul", "table") or not counts.links:
        return False
    return (
        counts.letters - counts.linked <= _LONGEST_PAGER_LABEL * counts.links
        and counts.links <= _MOST_PAGER_LINKS
        and (counts.turns_page or bool(_PAGER_LABEL.fullmatch(next(filter(str.strip, element.itertext())))))
        and next(element.iterdescendants("p", *HEADINGS), None) is None
    )


def _is_link_list(element: HtmlElement, counts: _Counts) -> bool:
    if counts.links < _FEWEST_LINKS or element.tag not in ("ul", "ol", "dl", "p", "div", "td"):
        return False
    if counts.letters - counts.linked > min(counts.letters / 10, _MOST_UNLINKED):
        return False
    # A list within a list, or in a table of data, is judged with what is around it.
    around = element if element.tag == "td" else next(element.iterancestors("td", "th", "li", "dd"), None)
    return around is None or (around.tag == "td" and _lays_out_page(around))


def _is_introduced(element: HtmlElement) -> bool:
    """After "We deliver to:", a list of links is part of the sentence."""
    before = element.getprevious()
    return (
        before is not None and before.text_content().rstrip().endswith(":") and not _is_contents_title(before)
    )


def _lays_out_page(cell: HtmlElement) -> bool:
    rows = cell.xpath("../../tr[position() <= 4]")
    return len(rows) < 4 and not cell.xpath("../../tr/th | ../../../thead")


def _letters(text: str | None) -> int:
    return sum(map(str.isalpha, text)) if text else 0


def _size(element: HtmlElement) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _drop(elements: Iterable[HtmlElement]) -> None:
    for element in list(elements):
        if element.getparent() is not None:
            element.drop_tree()
