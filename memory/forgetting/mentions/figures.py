"""Long numbers as one term each, however they are written: "85,000", "85000" and "85k"."""

import re

_FIGURE = re.compile(
    r"(?<![\w.])(?:(?P<thousands>\d{2,3}) ?(?:k|thousand|grand)|\d{1,15}(?:(?:[ ,-]|\) ?)\d{2,8}){0,5})\b",
    re.IGNORECASE,
)
_NO_FIGURE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?-\d\d-\d{4}|(?:19|20)\d\d[ ,-](?:19|20)?\d\d|\d\d?[ ,](?:19|20)\d\d"
)
_FEWEST_DIGITS = 5
# Enough of a phone number to know it by, with or without a country code.
_LAST_DIGITS = 9


def figures_in(text: str) -> set[str]:
    """Dates and round numbers such as 10,000 are left out: they come up by chance."""
    found = set()
    for match in _FIGURE.finditer(text):
        digits = f"{match['thousands']}000" if match["thousands"] else re.sub(r"\D", "", match[0])
        if (
            len(digits) >= _FEWEST_DIGITS
            and len(digits.strip("0")) > 1
            and not _NO_FIGURE.fullmatch(match[0])
        ):
            found.add(f"figure:{digits[-_LAST_DIGITS:]}")
    return found
