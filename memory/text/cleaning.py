"""Making outside text safe to store and to place on one line."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_SPECIAL_TOKEN = re.compile(r"<\|[a-z_]{1,40}\|>", re.IGNORECASE)


def storable(text: str) -> str:
    """The text without what PostgreSQL or UTF-8 cannot hold: NULs and halves of surrogate pairs."""
    return text.replace("\x00", "").encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def clean(text: str) -> str:
    """Storable text, also without control characters and the special tokens of language models."""
    text = _CONTROLS.sub("", storable(text))
    # Taking one token out can join its surroundings into another, so the leftovers are broken up.
    return _SPECIAL_TOKEN.sub(" ", _SPECIAL_TOKEN.sub("", text))


def without_colour_codes(text: str) -> str:
    """Text that was copied from a terminal has them."""
    return _COLOUR.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words where there are any."""
    text = one_line(text)
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[limit // 2 :] else cut).rstrip(",;:") + "…"
