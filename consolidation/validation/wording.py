"""Reading English words: what a note claims, and whether it has the person's words but not their meaning."""

from itertools import product

from consolidation.validation.evidence import Evidence, require
from memory.language.clauses import clauses
from memory.language.dates import Days, find_dates
from memory.language.negation import is_negated, negated_terms
from memory.language.numbers import with_digits
from memory.language.quotations import unframed
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.wordlists import ENGLISH, WordLists
from memory.privacy.vocabulary import commonness, forms, is_common_abroad

_LISTS = WordLists("consolidation.validation", "english.toml", base=ENGLISH)
PATTERNS = ENGLISH.patterns | _LISTS.patterns
_EMPTY = STOP_WORDS | _LISTS.words["empty"]
_COURTESIES, LIKING, _DISLIKING, PEOPLE = (
    set(map(stem, _LISTS.words[name])) for name in ("courtesies", "liking", "disliking", "people")
)


def has(pattern: str, *texts: str) -> bool:
    return any(PATTERNS[pattern].search(text.replace("’", "'")) for text in texts)


def terms(*texts: str) -> set[str]:
    return {stem(w) for text in texts for w in words(with_digits(unframed(text))) if w not in _EMPTY}


def has_substance(*texts: str) -> bool:
    return bool(terms(*texts) - _COURTESIES)


def is_foreign(*texts: str) -> bool:
    found = [word for word in words(" ".join(texts)) if not word.isdecimal()]
    abroad = [
        word for word in found if not word.isascii() or (commonness(word) < 5 and is_common_abroad(word))
    ]
    strange = sum(word in abroad or not commonness(word) for word in found)
    return bool(abroad) and 2 * strange >= len(found) >= 3


def without_worked_out_dates(note: str, evidence: Evidence) -> str:
    """The note less the dates that follow from words such as "last spring" or "for six years"."""

    def spans(text: str) -> list[Days]:
        ways = product(find_dates(text), (True, False))
        return [days for phrase, past in ways if (days := phrase.days(evidence.said_at.date(), past=past))]

    for phrase in reversed(find_dates(note)):
        pairs = product(spans(note[phrase.start : phrase.end]), spans("\n".join(evidence.near)))
        if has("duration", *evidence.near) or any(a[0] <= b[1] and b[0] <= a[1] for a, b in pairs):
            note = f"{note[: phrase.start]} on {note[phrase.end :]}"
    return PATTERNS["year"].sub("", note) if has("year", note) and has("duration", *evidence.near) else note


def only_repeats(known: str, said: str) -> bool:
    same = terms(said) <= terms(known) or (has("still", said) and terms(known) <= terms(said))
    return same and has_substance(said) and is_negated(said) == is_negated(known) and not has("ceased", said)


def swapped_words(note: str, evidence: Evidence) -> list[tuple[str, str]]:
    """The note's word and the one that was said in its place, where the two differ in nothing else."""
    differing = terms(note) - terms(*evidence.near), terms(*evidence.said) - terms(note)

    def slots(text: str, wanted: set[str]) -> dict[tuple[str, str], str]:
        padded = ["my", *words(text), ""]
        triples = zip(padded, padded[1:], padded[2:], strict=False) if wanted else ()
        return {(stem(before), after): word for before, word, after in triples if terms(word) == wanted}

    new, old = slots(note, differing[0]), slots(" ".join(evidence.said), differing[1])
    swaps = [(new[slot], old[slot]) for slot in new.keys() & old.keys()]
    return [(word, said) for word, said in swaps if said not in word and not forms(word) & forms(said)]


def check_reading(note: str, evidence: Evidence, *, of_the_person: bool, is_request: bool) -> None:
    claim = terms(note)
    parts = [(span.of(sentence), sentence) for sentence in evidence.said for span in clauses(sentence)]
    most = max((len(claim & terms(clause)) for clause, _ in parts), default=0)
    if sources := [part for part in parts if most and len(claim & terms(part[0])) == most]:
        require(not all(_reverses(note, *source, evidence) for source in sources), "negation")
        firm = (2 * len(claim & terms(_asserted(said))) > len(claim & terms(said)) for said in evidence.said)
        # With several words of its own, a note tells of the asking: "Doubts that the limit applies".
        interprets = len(claim - terms(*evidence.near)) > 1
        require(has("unasserted", note) or interprets or is_request or any(firm), "not_asserted")
        require(not (of_the_person and all(_leaves_out_who(note, c) for c, _ in sources)), "someone_else")


def _reverses(note: str, clause: str, sentence: str, evidence: Evidence) -> bool:
    claim, said = terms(note), terms(clause)
    against = bool(said & _DISLIKING) or has("cannot_bear", clause)
    if is_negated(note) or claim & _DISLIKING or has("cannot_bear", note):
        # "Has no car" may come from "I sold my car", but not from a clause with the very same verb.
        denied = (negated_terms(note) & claim or claim - _DISLIKING) - LIKING
        verb = next((stem(word) for word in words(clause) if word not in _EMPTY), "")
        same_verb = verb in denied or (verb in LIKING and bool(claim & (LIKING | _DISLIKING)))
        return (
            same_verb and denied <= said and not (against or is_negated(sentence) or has("ceased", sentence))
        )
    # A word of the note's own, such as "lacks" or "struggles", may be what carries the denial.
    heard = terms(*evidence.near) | LIKING
    added = [word for word in words(note) if terms(word) and not (forms(word) & heard or word.endswith("ly"))]
    if words(note)[0].endswith("s") and terms(words(note)[0]) & said:
        added = []  # Its verb is the person's own, as in "Drinks alcohol" from "I don't drink".
    in_passing = 3 * len(claim & said) <= len(claim - LIKING) and not has("pointing", clause)
    if added or in_passing or has("ceased", note):
        return False
    pieces = PATTERNS["fresh_start"].split(PATTERNS["used_to"].sub("not", clause))
    denials = [negated_terms(piece) for piece in pieces if is_negated(piece) and not has("idiom", piece)]
    return (against and bool(claim & LIKING)) or any(claim & said <= denied for denied in denials)


def _asserted(sentence: str) -> str:
    """The sentence less what it only supposes or asks. A question still takes "my dog" for granted."""
    sentence = PATTERNS["supposing"].sub("", sentence.replace("’", "'"))
    starts = [span.start for span in clauses(sentence) if has("asking", span.of(sentence))]
    asked = starts[0] if starts and sentence.endswith("?") else len(sentence)
    return " ".join([sentence[:asked], *PATTERNS["granted"].findall(sentence[asked:])])


def _leaves_out_who(note: str, clause: str) -> bool:
    """As "Keeps goats" does of "My uncle keeps goats"."""
    rest = PATTERNS["someone_else"].sub("", clause)
    if (name := PATTERNS["named_subject"].match(clause)) and commonness(name[0].lower()) < 4.8:
        rest = clause if has("own", clause) or is_foreign(clause) else clause[name.end() :]
    named = terms(note) & (PEOPLE | terms(clause)) - terms(rest) or has("third_person", note)
    owns = note.startswith(("Has", "Owns")) and has("is_a", clause)
    return rest != clause and not (named or owns or has("speaker", rest) or has("reporting", rest))
