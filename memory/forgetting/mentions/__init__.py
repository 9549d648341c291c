"""Finding where a conversation states or echoes something that is being forgotten."""

from memory.forgetting.mentions.echo_signatures import echo_signatures_of
from memory.forgetting.mentions.finding import find_echoes, find_mentions, mentions
from memory.forgetting.mentions.naming import gives_detail, names_of
from memory.forgetting.mentions.paraphrases import similar
from memory.forgetting.mentions.quotations import quotation_mentions, signature_of_quotation
from memory.forgetting.mentions.signatures import Signature, signature_of, signature_of_subject
from memory.screening.dialogue import Line

__all__ = [
    "Line",
    "Signature",
    "echo_signatures_of",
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
]
