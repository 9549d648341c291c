"""Time zones by name: an IANA name, or a bare offset such as "+05:30" where nothing better is known."""

from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones())


def zone_named(name: str) -> tzinfo:
    if name.startswith(("+", "-")):
        return datetime.strptime(name, "%z").tzinfo or UTC
    return ZoneInfo(name) if name else UTC


def offset_of(moment: datetime) -> str:
    """The moment's offset as a zone name. UTC gives none: it says nothing about where the person is."""
    return moment.strftime("%z") if moment.utcoffset() else ""
