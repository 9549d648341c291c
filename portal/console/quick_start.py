"""The overview's first-run checklist."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from memory.models import Account, Delivery, Pal

FIRST_WORDS = "My name is Ana and I am vegetarian. I have a job interview tomorrow."


@dataclass(frozen=True)
class QuickStart:
    has_key: bool
    has_talked: bool
    has_recalled: bool
    hand_over_command: str
    start_command: str

    @property
    def steps_done(self) -> int:
        return self.has_key + self.has_talked + self.has_recalled

    @property
    def finished(self) -> bool:
        return self.has_talked and self.has_recalled


def quick_start(account: Account, origin: str) -> QuickStart:
    # Demo and playground conversations come through no key, and so tick nothing off.
    has_talked = account.keys.exclude(last_used_at=None).exists() and account.conversations.exists()
    # An existing PAL, since only an admin key can make one; a general one, since it keeps the most.
    remembering = account.pals.filter(memory_mode=Pal.MemoryMode.ON).order_by("created_at")
    pal = remembering.filter(preset="general").first() or remembering.first()
    who = {"pal_id": pal.public_id if pal else "assistant", "participant_tag": "quick-start"}
    finished_call = {"messages": [{"role": "user", "content": FIRST_WORDS}], "ended": True}
    return QuickStart(
        has_key=account.keys.filter(revoked_at=None).exists(),
        has_talked=has_talked,
        has_recalled=has_talked
        and Delivery.objects.filter(store__account=account).exclude(key_id=None).exists(),
        hand_over_command=_curl(origin, who | finished_call),
        start_command=_curl(origin, who),
    )


def _curl(origin: str, body: dict[str, Any]) -> str:
    return (
        f"curl {shlex.quote(origin + '/v2/conversations')} \\\n"
        '  -H "x-api-key: $THROUGHLINE_KEY" -H "content-type: application/json" \\\n'
        f"  -d {shlex.quote(json.dumps(body))}"
    )
