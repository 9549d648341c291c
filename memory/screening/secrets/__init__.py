"""Masking card and bank numbers, government ids, logins, security answers, codes and keys."""

from collections.abc import Iterator, Sequence
from itertools import islice

from memory.screening.dialogue import USER, DialogueLine
from memory.screening.secrets import credentials, echoes, labels
from memory.screening.secrets.digits import find_numbers, secrets_by_format
from memory.screening.secrets.labels import MASKED, ScannedText
from memory.text.markers import SECRET
from memory.text.spans import Span, merge, replace

__all__ = ["DialogueLine", "mask_secrets", "mask_text"]

_ECHO_LINES = 3
_CHECK_LINES = 6
"""For how many lines a mention of security questions counts."""
_MOST_REMEMBERED = 64
_MOST_PASSES = 4
_PLAIN = str.maketrans(f"０１２３４５６７８９\u3000\u00a0{MASKED}", "0123456789   ")


def mask_text(text: str) -> str:
    return mask_secrets([(USER, text)])[0]


def mask_secrets(lines: Sequence[DialogueLine]) -> list[str]:
    """Each line's text with its secrets replaced by a marker. The lines may begin with masked ones."""
    masked: list[DialogueLine] = []
    known: dict[str, int] = {}
    for role, text in lines:
        # Masking changes what the words around it read as, and masking again must change nothing.
        for _ in range(_MOST_PASSES):
            spans = _secrets_in(role, text, masked, known)
            if not spans:
                break
            text = replace(text, spans, SECRET)
        masked.append((role, text))
    return [text for _, text in masked]


def _hide_markers(text: str) -> str:
    return text.translate(_PLAIN).replace(SECRET, MASKED * len(SECRET))


def _secrets_in(role: str, original: str, earlier: list[DialogueLine], known: dict[str, int]) -> list[Span]:
    plain = _hide_markers(original)
    numbers = find_numbers(plain)
    text = ScannedText(plain, numbers)
    found = merge(
        [
            *secrets_by_format(plain, numbers),
            *labels.issued_keys(plain),
            *labels.labelled(text),
            *credentials.logins(plain),
            *credentials.security_answers(plain),
            *_from_context(role, text, earlier),
        ]
    )
    found = [span for span in found if MASKED not in span.of(plain)]
    for span in found[:_MOST_REMEMBERED]:
        if len(secret := echoes.Spelling(span.of(plain)).letters) >= 3:
            known[secret] = len(earlier)
    sought = [
        secret
        for secret in islice(reversed(known), _MOST_REMEMBERED)
        if echoes.is_unmistakable(secret) or len(earlier) - known[secret] <= _ECHO_LINES
    ]
    return found + list(echoes.known_echoes(plain, sought)) if sought else found


def _from_context(role: str, text: ScannedText, earlier: list[DialogueLine]) -> Iterator[Span]:
    recent = earlier[-_ECHO_LINES:]
    persons = [position for position, (speaker, _) in enumerate(recent) if speaker == USER]
    since = persons[-1] + 1 if persons else 0
    said = recent[since - 1][1] if persons else ""
    reply = _hide_markers(" ".join(line for _, line in recent[since:]))
    lately = " ".join(line[-400:] for _, line in earlier[-_CHECK_LINES:])
    if role != USER:
        if SECRET in said:
            yield from echoes.likely_echoes(text, _hide_markers(said))
            question = recent[since - 2][1] if since > 1 else ""
            if credentials.names_answer(said) or credentials.asks_security_question(question, lately):
                yield from credentials.repeated_answers(text.text, said)
        return
    if reply:
        yield from credentials.answers(reply, lately, text.text)
        yield from labels.answers(reply, text)
    elif len(recent) > 1 and recent[-2][0] != USER and len(said.split()) <= 6 and SECRET not in said:
        # "Hang on." and then the answer.
        yield from labels.answers(_hide_markers(recent[-2][1]), text)
    if SECRET in said:
        yield from echoes.continued_secret(text, reply)
