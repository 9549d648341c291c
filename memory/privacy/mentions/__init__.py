"""Finding where a conversation states or echoes something that is being forgotten."""

from memory.privacy.dialogue import Line
from memory.privacy.mentions.finding import find_echoes, find_mentions, mentions
from memory.privacy.mentions.naming import gives_detail, names_of
from memory.privacy.mentions.paraphrases import similar
from memory.privacy.mentions.quotations import quotation_mentions, signature_of_quotation
from memory.privacy.mentions.signatures import Signature, signature_of, signature_of_subject
from memory.privacy.mentions.telltales import telltales_of

__all__ = [
    "Line",
    "Signature",
    "find_echoes",
    "find_mentions",
    "gives_detail",
    "mentions",
    "names_of",
    "quotation_mentions",
    "signature_of",
    "signature_of_quotation",
    "signature_of_subject",
    "similar",
    "telltales_of",
]
