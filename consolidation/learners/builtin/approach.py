"""How to work with this person: their standing rules, and the explanations that helped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from consolidation.learners.builtin.lexicon import CUES, LISTS, says, topic_terms, topic_words
from consolidation.learners.builtin.notes import Clause, Note
from consolidation.learners.builtin.reading import read_pal
from consolidation.learners.builtin.speech import spelled_out
from consolidation.learners.interface import Citation, SaidTurn
from memory.text.cleaning import shorten

_RULES = [(LISTS.compile(rule["pattern"]), rule["attribute"], rule["text"]) for rule in LISTS.data["rules"]]
_COURTESY = re.compile(
    r"(?i)^(?:(?:can|could|would|will) you |"
    r"I (?:would like|want|need|would prefer|prefer) (?:it if |it when )?you (?:to )?)?(?:please )?"
)
_COMMISSION = LISTS.compile(
    r"^(?:(?:can|could|would) you |I (?:need|want|would like) you to )?(?:please )?(?:help me (?:to )?)?"
    r"(?:write(?! (?:less|in|so)\b)|rewrite|reword|rephrase|draft|compose|"
    r"create|generate|translate|summari[sz]e)"
)
_DENIED = re.compile(r"\b(?:not|never|no need to)\b", re.IGNORECASE)
_LONGEST_RULE = 16
_LONGEST_EXPLANATION = 200
_UPTAKE_TERMS = topic_terms("sense help understand see click clear example")


def common_rule(text: str) -> tuple[str, str] | None:
    """The attribute and the wording of the well-known rule that the text asks for."""
    for pattern, attribute, wording in _RULES:
        if (match := pattern.search(text)) and not _DENIED.search(text[: match.start()].rpartition(",")[2]):
            return attribute, wording
    return None


def rules_in(clauses: Sequence[Clause]) -> Iterator[Note]:
    commissioned = False
    for clause in clauses:
        commissioned = commissioned or bool(_COMMISSION.match(clause.text))
        # After "write me a cover letter", "make it shorter" is about the letter.
        about_the_work = (
            commissioned
            and not says("standing", clause.text)
            and not re.search(r"answers|replies|responses", clause.text)
        )
        about_elsewhere = clause.statement is not None and (
            clause.statement.who in ("someone", "theirs")
            or (clause.statement.who == "self" and not says("about_replies", clause.text))
        )
        if about_the_work or about_elsewhere or len(clause.text.split()) > 2 * _LONGEST_RULE:
            continue
        if common := common_rule(clause.text):
            yield Note("rule", common[1], clause, attribute=common[0])
        elif own := _own_rule(clause):
            yield Note("rule", own, clause)


def _own_rule(clause: Clause) -> str | None:
    is_order = clause.statement is None or clause.statement.who == "thing"
    stands = (
        says("standing", clause.text)
        and is_order
        and not re.search(
            r"\b(?:I|we)\b|^never mind|^(?:what|how|why|do you|is|are|will)\b", clause.text, re.IGNORECASE
        )
    )
    if (
        clause.unreal
        or not (stands or says("way_of_talking", clause.text))
        or re.search(r"\b(?:in the future|this time|for now|for this one)$", clause.text)
    ):
        return None
    order = _COURTESY.sub(
        "", re.sub(r"(?i),? ?\b(?:from now on|in future|going forward),? ?", " ", clause.text).strip()
    )
    order = re.sub(r"^(?:do )?not ", "don't ", order, flags=re.IGNORECASE)
    if not topic_words(order) or not 3 <= len(order.split()) <= _LONGEST_RULE:
        return None
    return f"Asked: “{order[0].lower()}{order[1:]}”"


def explanations_in(clauses: Sequence[Clause], turns: Sequence[SaidTurn]) -> Iterator[Note]:
    before = {turn.position: earlier for earlier, turn in pairwise(turns) if earlier.role == "assistant"}
    for clause in clauses:
        explained = before.get(clause.citation.position)
        said = spelled_out(clause.citation.quote)
        uptake = CUES["clicked"].search(said) or CUES["understood"].search(said)
        if (
            not explained
            or not uptake
            or clause.asks
            or clause.unreal
            or _DENIED.search(said[: uptake.end()])
        ):
            continue
        if cited := _explanation(explained, said):
            text = f"Explanation that helped: “{shorten(cited.quote, _LONGEST_EXPLANATION).rstrip('.')}”"
            yield Note("rule", text, clause, [clause.citation, cited], attribute="explanation")
            del before[clause.citation.position]


def _explanation(turn: SaidTurn, uptake: str) -> Citation | None:
    """From the sentence that the person points to, or the one with a comparison, as far as there is room."""
    sentences = [sentence for sentence in read_pal(turn) if len(topic_words(sentence.text)) >= 2]
    telling = [sentence for sentence in sentences if not says("explains_nothing", sentence.citation.quote)]
    compares = [sentence for sentence in telling if says("analogy", sentence.text)]
    # "Makes sense" is also said out of politeness, to anything.
    if not telling or not (
        says("clicked", uptake) or (compares and len(turn.text) < 3 * _LONGEST_EXPLANATION)
    ):
        return None
    named = topic_terms(uptake) - _UPTAKE_TERMS
    pointed_to = [sentence for sentence in telling if named & topic_terms(sentence.text)]
    if len(turn.text) > 3 * _LONGEST_EXPLANATION and not (compares and says("names_the_aid", uptake)):
        return None
    stated = [sentence for sentence in telling if not sentence.asks]
    first = (pointed_to or compares or stated or telling)[0].citation
    start = first.start or 0
    ends = [(sentence.citation.start or 0) + len(sentence.citation.quote) for sentence in stated]
    end = max([start + len(first.quote), *(end for end in ends if end - start <= _LONGEST_EXPLANATION)])
    return Citation(turn.position, turn.text[start:end], start)
