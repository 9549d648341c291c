"""Recognising a record that has been imported before, even after it has been forgotten or erased."""

import re

from memory import limits
from memory.actions.conversations import is_erased
from memory.imports.formats.entries import Fact, Pin, Talk, on_the_wall
from memory.models import Pal
from memory.screening.secrets import mask_secrets, mask_text


def conversation_id(pal: Pal, talk: Talk) -> str:
    if re.fullmatch(limits.ID_PATTERN, talk.source_id) and _came_live(pal, talk):
        return talk.source_id
    if talk.source_id:
        return "import-" + _digest(pal, talk.tag, "id", talk.source_id)
    # With a start to go by, the opening is enough, so a log that has grown names the same conversation.
    messages = talk.transcript.messages[:1] if talk.at else talk.transcript.messages
    words = map(_letters, mask_secrets([(message.role, message.text) for message in messages]))
    said = [f"{message.role} {text}" for message, text in zip(messages, words, strict=True)]
    start = on_the_wall(talk.at).isoformat(timespec="minutes") if talk.at else ""
    return "import-" + _digest(pal, talk.tag, "words", start, *said)


def receipts(pal: Pal, item: Fact | Pin) -> list[str]:
    """Of the item's words and then, if it has one, of its id or key."""
    kind, name = ("fact", item.source_id) if isinstance(item, Fact) else ("pin", item.key)
    words = _digest(pal, item.tag, kind, _letters(mask_text(item.text)))
    return [words, _digest(pal, item.tag, f"{kind} id", name)] if name else [words]


def _came_live(pal: Pal, talk: Talk) -> bool:
    """A runtime's own log can hold a conversation that it also sent through the API, under the same id."""
    own = pal.account.conversations.filter(
        pal=pal.pk, public_id=talk.source_id, store__participant__tag=talk.tag
    )
    return own.exists() or is_erased(pal.account, talk.source_id)


def _digest(pal: Pal, tag: str, *parts: str) -> str:
    return pal.account.keyed_hash("import", "\0".join([pal.public_id, tag, *parts]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text
