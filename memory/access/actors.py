"""Who is acting. An actor holds an internal id at most, because it is written to the audit log."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Actor:
    kind: Literal["key", "member", "person", "platform", "system"]
    id: str = ""


PERSON = Actor("person")
PLATFORM = Actor("platform")
SYSTEM = Actor("system")
