"""How what is remembered reads to the person whom it is about."""

from memory.forgetting.contents import Item, is_tracked
from memory.language.amounts import amount
from memory.language.second_person import in_second_person
from memory.models import Form, TimelineEvent, Turn
from memory.over_time.themes import as_name
from portal.common.tracks import Kind


def note_for_person(note: Item | str, pal: str, said: str = "") -> str:
    """A quotation stays as it is. So do a group's note and a tracked event, which are not about "them".

    A reading is as its chart has it.
    """
    if isinstance(note, str):
        return in_second_person(note, pal=pal)
    if isinstance(note, TimelineEvent) and note.value is not None and note.kind == Kind.READING:
        return f"{as_name(note.name)}: {amount(note.value, note.unit)}"
    if note.form == Form.QUOTE or note.contributor_id or is_tracked(note):
        return note.text
    by_pal = getattr(note, "by", "") == Turn.Role.ASSISTANT
    return in_second_person(note.text, pal=pal, by_pal=by_pal, said=said)
