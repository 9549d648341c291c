"""The overview's checklist. It counts only what the account's own people have done."""

import json
import shlex
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Account, ApiKey, Conversation, Delivery, Pal
from portal.signin.welcome import KEY_NAME

FIRST_WORDS = "My name is Ana and I am vegetarian. I have a job interview tomorrow."
# For the roles that have no use for a job interview.
FIRST_WORDS_BY_PRESET = {
    "patient_education": "My name is Ana. I have a physiotherapy appointment tomorrow.",
    "support": "My name is Ana. My router keeps dropping the connection.",
}
# The plan's day is then over in every time zone, so the next conversation is told to ask about it.
SAID_AGO = timedelta(days=3)
NEW_PAL = "assistant"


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
    keys = account.keys.filter(revoked_at=None)
    has_used_a_key = account.keys.exclude(last_used_at=None).exists()
    handed_over = real_conversations(account).filter(turn_count__gt=0).exclude(ended_at=None)
    has_talked = has_used_a_key and handed_over.exists()
    pal = _sample_pal(account, keys.order_by("created_at").last())
    who = {"pal_id": pal.public_id if pal else NEW_PAL, "participant_tag": "quick-start"}
    words = FIRST_WORDS_BY_PRESET.get(pal.preset if pal else "", FIRST_WORDS)
    finished_call = {
        "started_at": f"{timezone.now() - SAID_AGO:%Y-%m-%d}T12:00:00Z",
        "messages": [{"role": "user", "content": words}],
        "ended": True,
    }
    return QuickStart(
        # The key that `start` prints is nobody's doing until it has been used.
        has_key=keys.exclude(name=KEY_NAME, last_used_at=None).exists(),
        has_talked=has_talked,
        has_recalled=has_talked and _has_recalled(account),
        hand_over_command=_curl(origin, who | finished_call),
        start_command=_curl(origin, who),
    )


def real_conversations(account: Account) -> QuerySet[Conversation]:
    """Without those of the demo's people, and of the playground."""
    return account.conversations.filter(store__playground=None).exclude(store__participant__is_demo=True)


def _has_recalled(account: Account) -> bool:
    """Whether a key has been handed something that was learned."""
    by_key = Delivery.objects.filter(store__account=account).exclude(key_id=None)
    of_learned = by_key.exclude(fact_ids=[], event_ids=[]).exclude(store__participant__is_demo=True)
    return of_learned.exists() or account.activity_totals.filter(key_deliveries__gt=0).exists()


def _sample_pal(account: Account, latest_key: ApiKey | None) -> Pal | None:
    """One of the account's own, and a general one if there is any, since that keeps the most."""
    remembering = account.pals.filter(memory_mode=Pal.MemoryMode.ON).order_by("is_demo", "created_at")
    if latest_key and latest_key.pal_ids is not None:
        remembering = remembering.filter(public_id__in=latest_key.pal_ids)
    elif not latest_key or latest_key.level == ApiKey.Level.ADMIN:
        # Such a key's first request creates the PAL, so it need not borrow one of the demo's.
        remembering = remembering.filter(is_demo=False)
    return remembering.filter(preset="general").first() or remembering.first()


def _curl(origin: str, body: dict[str, Any]) -> str:
    return (
        f"curl {shlex.quote(origin + '/v2/conversations')} \\\n"
        '  -H "x-api-key: $THROUGHLINE_KEY" -H "content-type: application/json" \\\n'
        f"  -d {shlex.quote(json.dumps(body))}"
    )
