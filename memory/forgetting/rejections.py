"""The hashes by which a rejected observation is recognised if a learner proposes it again."""

from collections.abc import Iterable
from hashlib import sha256

from memory.language.terms import content_terms
from memory.models import Turn


def rejection_digests(text: str, cited: Iterable[Turn]) -> list[str]:
    """One for the wording, and one for each turn of the person's, which catches any other wording.

    A turn is known by its time and position, since the same transcript may be sent under another id.
    """
    wording = " ".join(sorted(set(content_terms(text)))) or text
    places = {f"{turn.said_at.timestamp()} {turn.position}" for turn in cited if turn.role == Turn.Role.USER}
    return [sha256(each.encode()).hexdigest()[:32] for each in (wording, *sorted(places))]
