"""Five PALs, each with one invented person, and one document. The workers learn the memory and load that."""

import re
import tomllib
from datetime import date, timedelta
from importlib.resources import files

from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.attaching import add_to_pal
from memory.actions.conversations import StartRequest, open_conversation
from memory.actions.documents import add_text
from memory.actions.pals import create_pal, describe_participant
from memory.models import Account
from memory.text.transcripts import Message, Transcript
from portal.actions.demo import mark_as_demo

_ROLES = {"Person": "user", "PAL": "assistant"}
_DAY = re.compile(r"\{(weekday|date) ([+-]\d+)\}")


def load_demo(account: Account) -> None:
    now = timezone.now().replace(minute=0, second=0, microsecond=0)
    cast = tomllib.loads(_read("conversations.toml"))
    for entry in cast["pals"]:
        pal = create_pal(account, entry["pal_id"], name=entry["name"], preset=entry["role"], actor=SYSTEM)
        mark_as_demo(pal, describe_participant(account, entry["tag"], name=entry["person"], actor=SYSTEM))
        if "document" in entry:
            document = add_text(account, _read(entry["document"]), is_demo=True, actor=SYSTEM)
            add_to_pal(pal, document, actor=SYSTEM)
        for number, talk in enumerate(entry["conversations"], 1):
            started_at = now - timedelta(days=talk["days_ago"])
            start_request = StartRequest(
                entry["tag"], conversation_id=f"demo-{pal.public_id}-{number}", started_at=started_at
            )
            open_conversation(
                pal, start_request, _transcript(talk["words"], now.date()), ended=True, actor=SYSTEM
            )


def _read(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


def _transcript(words: str, today: date) -> Transcript:
    def named(match: re.Match[str]) -> str:
        day = today + timedelta(days=int(match[2]))
        return f"{day:%A}" if match[1] == "weekday" else f"{day:%B} {day.day}"

    lines = [line.partition(": ") for line in _DAY.sub(named, words).strip().splitlines()]
    return Transcript([Message(i, _ROLES[who], text) for i, (who, _, text) in enumerate(lines)], len(lines))
