"""Days and moments in words. A style is "" (short, with the time), "ago", "date", "day" or "full"."""

from calendar import monthrange
from datetime import date, datetime, timedelta

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext


def describe_day(day: date, style: str = "") -> str:
    this_year = _goes_without_year(day, style)
    if style == "day":
        # Translators: these are Django date formats.
        return date_format(day, _("l j F") if this_year else _("l j F Y"))
    if style in ("date", "full"):
        return date_format(day, _("j F") if this_year else _("j F Y"))
    return date_format(day, _("j M") if this_year else _("j M Y"))


def whole_period(first: date, last: date | None, style: str = "") -> str:
    """ "May" or "2027", where the days are just that. Someone who said "in May" did not say "1 May"."""
    if (
        not last
        or first.day != 1
        or last.day != monthrange(last.year, last.month)[1]
        or first.year != last.year
    ):
        return ""
    if first.month == last.month:
        return date_format(first, "F" if _goes_without_year(first, style) else "YEAR_MONTH_FORMAT")
    return str(first.year) if (first.month, last.month) == (1, 12) else ""


def _goes_without_year(day: date, style: str) -> bool:
    return style != "full" and day.year == timezone.localdate().year


def describe_moment(local: datetime, style: str = "") -> str:
    if style == "ago":
        return _how_long_ago(timezone.now() - local) or describe_day(local.date())
    if style:
        return describe_day(local.date(), style)
    return f"{describe_day(local.date())}, {date_format(local, _('H:i'))}"


def _how_long_ago(age: timedelta) -> str:
    minutes = age // timedelta(minutes=1)
    if minutes < -1 or age.days >= 7:
        return ""
    if minutes < 1:
        return _("just now")
    if minutes < 60:
        return ngettext("%d minute ago", "%d minutes ago", minutes) % minutes
    if not age.days:
        return ngettext("%d hour ago", "%d hours ago", minutes // 60) % (minutes // 60)
    return ngettext("%d day ago", "%d days ago", age.days) % age.days
