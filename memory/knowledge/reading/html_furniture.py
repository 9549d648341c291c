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

_NEVER_SHOWN = (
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
_LONGEST_LINK = 120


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
    etree.strip_elements(tree, *_NEVER_SHOWN, with_tail=False)
    openable = {name for value in tree.xpath("//@aria-controls") for name in value.split()}
    _drop([element for element in tree.iter() if _is_hidden(element, names, openable)])


def _hidden_by_stylesheet(css: str) -> set[str]:
    """Such as ".note" and "#note": what a plain rule hides, and no rule shows."""
    hidden, shown = set(), set()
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
        if counts.links and _is_link_list(element, counts):
            doomed.append(element)
        elif counts.links > 1 and element.tag in ("ul", "ol") and not _is_in_list(element):
            # A list that was kept must not make a menu of the element around it.
            counts.linked = counts.linked if counts.linked < 0.9 * counts.letters else 0
        parent.letters += counts.letters + _letters(element.tail)
        parent.linked += counts.linked
        parent.links += counts.links
    titles = [element.getprevious() for element in doomed]
    _drop(title for title in titles if title is not None and _is_contents_title(title))
    _drop(doomed)


def _is_contents_title(element: HtmlElement) -> bool:
    return bool(CONTENTS_TITLE.fullmatch(element.text_content().strip()))


def _is_in_list(element: HtmlElement) -> bool:
    return next(element.iterancestors("li", "dd"), None) is not None


def _is_link_list(element: HtmlElement, counts: _Counts) -> bool:
    share, tag = counts.linked / counts.letters, element.tag
    if tag in ("html", "body", "main", "article", "section", *HEADINGS):
        return False
    if share > 0.5 and (tag == "aside" or _NAVIGATION_NAME.search(_names(element))):
        # A heading links back to the table of contents, with a class that says so.
        is_title = tag == "a" and element.getparent().tag in HEADINGS
        return not is_title and not element.xpath(".//h1[not(.//a)] | .//main | .//article")
    if (
        share < 0.9
        or counts.links < 3
        or next(element.iterancestors("td", "th", "li", "dd"), None) is not None
    ):
        return share >= 0.9 and counts.links >= 3 and _is_in_layout_cell(element)
    if tag not in ("ul", "ol", "dl", "p", "div"):
        return False
    # "We deliver to:" makes the list part of a sentence.
    before = element.getprevious()
    return before is None or _is_contents_title(before) or not before.text_content().rstrip().endswith(":")


def _is_in_layout_cell(element: HtmlElement) -> bool:
    """A menu in the side column of a page that is laid out with a table."""
    if element.tag != "td":
        return False
    table = next(element.iterancestors("table"), None)
    return table is not None and table.find(".//th") is None and len(table.findall("*")) <= 3


def _letters(text: str | None) -> int:
    return sum(map(str.isalpha, text)) if text else 0


def _size(element: HtmlElement) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _drop(elements: Iterable[HtmlElement]) -> None:
    for element in list(elements):
        if element.getparent() is not None:
            element.drop_tree()
