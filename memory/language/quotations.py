"""How a quotation is written into a fact or an event, so that it reads as one wherever it is shown."""

import re

from memory.text.spans import Span

LONGEST = 300

_MARKS = str.maketrans(dict.fromkeys('"“”„‟＂〝〞〟❝❞', "'"))
_QUOTED = re.compile(r"“([^“”]*)”")


def quotation(words: str, *, asked: str = "", about: str = "") -> str:
    """`asked` is the PAL's question that the words answer, and `about` what else they need to make sense."""
    lead = f"When asked {quoted(asked)}: " if asked else f"About {quoted(about)}: " if about else ""
    return lead + quoted(words)


def quoted(words: str) -> str:
    return f"“{words.translate(_MARKS)}”"


def own_words(text: str) -> str:
    """What the person said, of a quotation. Any other text comes back as it is."""
    return _QUOTED.findall(text)[-1] if is_quotation(text) else text


def unframed(text: str) -> str:
    """A quotation with its question or subject, less the words that we put around them."""
    return " ".join(_QUOTED.findall(text)) if is_quotation(text) else text


def quoted_parts(text: str) -> list[Span]:
    return [Span(*part.span(1)) for part in _QUOTED.finditer(text)]


def lead_of(text: str) -> str:
    """The question or the subject that a quotation opens with, if any."""
    return " ".join(_QUOTED.findall(text)[:-1]) if is_quotation(text) else ""


def as_quotation(text: str) -> str:
    """The text with all of its words inside quotation marks that nothing in it can close."""
    return _QUOTED.sub(lambda part: quoted(part[1]), text) if is_quotation(text) else quoted(text)


def as_note(text: str) -> str:
    """A quotation as plain text for someone to edit. Any other text comes back as it is."""
    lead = lead_of(text)
    return f"{lead}: {own_words(text)}" if lead[-1:].isalnum() else unframed(text)


def is_quotation(text: str) -> bool:
    return re.fullmatch(r"(?:(?:When asked|About) “[^“”]*”: )?“[^“”]*”", text) is not None
