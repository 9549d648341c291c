"""Writing out all that is kept about one person."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.text import slugify

from memory.access.actors import Actor
from memory.actions.audit import record_participant_export
from memory.exports.exporting import export_store
from memory.models import Participant


def export_participant(participant: Participant, *, actor: Actor) -> bytes:
    """A zip of their details and of each store's export, which can be imported as it is."""
    details = {
        "participant_tag": participant.tag,
        "former_tags": participant.former_tags,
        "name": participant.name,
        "email": participant.email,
        "phone": participant.phone,
        "timezone": participant.timezone,
    }
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        archive.writestr("person.json", json.dumps(details, ensure_ascii=False, indent=1))
        for store in participant.stores.select_related("pal").order_by("pal__public_id"):
            name = f"{slugify(store.pal.public_id)[:60]}-{store.id}.json"
            archive.writestr(name, export_store(store, indent=1, actor=actor))
    record_participant_export(participant, actor=actor)
    return content.getvalue()
