"""Phone numbers: as a developer gives them, and as a telephone network reports a caller."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

import phonenumbers

from memory.errors import Refused

E164 = r"\+[1-9][0-9]{4,14}"

# Checked first, because the library would also read a number out of letters or out of a sentence.
_DIALLED = re.compile(r"\+?[0-9\s().\-‐-―]{5,40}")
_ADDRESS = re.compile(r"(?:.*<)?(?:sips?|tel|whatsapp):([^@;>]*)[^<]*|([^@;]*).*", re.IGNORECASE | re.DOTALL)
_LONGEST_ADDRESS = 500


@dataclass(frozen=True)
class PhoneLine:
    """An inbound call as a platform describes it. Nothing here has been validated."""

    caller: object
    called: object
    call_id: object
    rang_at: object = None
    """Where there is no id, this tells one call from the next."""

    @property
    def number(self) -> str:
        return caller_number(self.caller, self.called)


def phone_number(given: str) -> str:
    """In E.164, or "" for nothing. Spaces, dashes and brackets are allowed, and the country is required."""
    if not (given := given.strip()):
        return ""
    if number := international(given):
        return number
    raise Refused(
        "Give the whole number in E.164: a +, the country code and the number, such as +14155550123.",
        field="phone",
    )


def international(text: str) -> str:
    """In E.164, or "" if it is not a whole number with its + and country code."""
    return _e164(_parse(text, None)) if text.startswith("+") else ""


def caller_number(caller: object, called: object = None) -> str:
    """In E.164, or "" if the number is withheld or the address holds none.

    A caller with no country code is in the country of the number that they called.
    """
    dialled, own = _user_part(caller), _user_part(called)
    if dialled.startswith("+"):
        return international(dialled)
    home = _parse(_with_plus(own), None)
    country = phonenumbers.region_code_for_country_code(home.country_code or 0) if home else None
    # Trunks also send the country code with no +. Where both readings are possible, one in use wins.
    readings = filter(None, (_parse(dialled, country), _parse(_with_plus(dialled), None)))
    return _e164(max(readings, key=phonenumbers.is_valid_number, default=None))


def _user_part(address: object) -> str:
    """What stands for the number in a SIP or tel address, with or without a display name."""
    text = str(address).strip() if isinstance(address, str | int) else ""
    found = _ADDRESS.fullmatch(text) if len(text) <= _LONGEST_ADDRESS else None
    return unquote(found[1] or found[2] or "").strip() if found else ""


def _with_plus(dialled: str) -> str:
    return "+" + dialled.removeprefix("+").removeprefix("00")


def _parse(text: str, country: str | None) -> phonenumbers.PhoneNumber | None:
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(text, country) if _DIALLED.fullmatch(text) else None
        # By its length alone: a range that was opened after the library's release must work too.
        whole = phonenumbers.ValidationResult.IS_POSSIBLE
        return number if number and phonenumbers.is_possible_number_with_reason(number) == whole else None
    return None


def _e164(number: phonenumbers.PhoneNumber | None) -> str:
    text = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) if number else ""
    return text if re.fullmatch(E164, text) else ""
