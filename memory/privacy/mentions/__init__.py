"""Finding where a conversation states or echoes something that is being forgotten."""

from memory.privacy.dialogue import Line
from memory.privacy.mentions.finding import find_mentions, mentions
from memory.privacy.mentions.paraphrases import similar
from memory.privacy.mentions.signatures import Signature, signature_of, signature_of_subject

__all__ = [
    "Line",
    "Signature",
    "find_mentions",
    "mentions",
    "signature_of",
    "signature_of_subject",
    "similar",
]
