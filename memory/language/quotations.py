"""How a quotation is written into a fact or an event, so that it reads as one wherever it is shown."""

import re

LONGEST = 300

_MARKS = str.maketrans('"“”', "'''")
_QUOTED = re.compile(r"“([^“”]*)”")


def quotation(words: str, *, asked: str = "", about: str = "") -> str:
    """`asked` is the PAL's question that the words answer, and `about` what else they need to make sense."""
    lead = f"When asked {quoted(asked)}: " if asked else f"About {quoted(about)}: " if about else ""
    return lead + quoted(words)


def quoted(words: str) -> str:
    return f"“{words.translate(_MARKS)}”"


def own_words(text: str) -> str:
    """What the person said, of a quotation. Any other text comes back as it is."""
    return _QUOTED.findall(text)[-1] if _is_quotation(text) else text


def unframed(text: str) -> str:
    """A quotation with its question or subject, less the words that we put around them."""
    return " ".join(_QUOTED.findall(text)) if _is_quotation(text) else text


def _is_quotation(text: str) -> bool:
    return re.fullmatch(r"(?:(?:When asked|About) “[^“”]*”: )?“[^“”]*”", text) is not None
