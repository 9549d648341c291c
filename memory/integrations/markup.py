"""Taking out what a runtime put into a turn and nobody said."""

import re

_PERCEPTION = re.compile(
    r"<(?P<closes>/?)(?:user_(?:appearance|emotions|screen|screenshare|audio_analysis)"
    r"|additional_system_instructions)(?:\s[^<>]{0,200}?)?(?P<empty>/?)>",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\b(USER_SPEECH|VISUAL_SCENE):")
_EXPRESSION = re.compile(r" ?<expr\b[^<>]{0,500}>|</expr ?>")


def spoken_words(role: str, text: str) -> str:
    """Without Tavus's guesses at the person's looks, mood and screen, and LiveKit's stage directions."""
    text = _without_scenes(_without_perception(text))
    return (_EXPRESSION.sub("", text) if role == "assistant" else text).strip()


def _without_perception(text: str) -> str:
    kept, depth, start = [], 0, 0
    for tag in _PERCEPTION.finditer(text):
        if not depth:
            kept.append(text[start : tag.start()])
        if not tag["empty"]:
            depth = max(0, depth + (-1 if tag["closes"] else 1))
        start = tag.end()
    # A tag that is never closed was cut off, so what follows it is a guess too.
    return _joined(kept if depth else [*kept, text[start:]])


def _without_scenes(text: str) -> str:
    first, *rest = _LABEL.split(text)
    labelled = zip(rest[::2], rest[1::2], strict=True)
    return _joined([first, *(words for label, words in labelled if label == "USER_SPEECH")])


def _joined(pieces: list[str]) -> str:
    return " ".join(filter(None, map(str.strip, pieces)))
