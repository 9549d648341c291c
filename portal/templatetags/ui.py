"""The small shared parts of every page."""

import re
import tomllib
from datetime import date, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from django import template
from django.template import Context
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memory.forgetting.contents import Item
from memory.models import OffLimitsTopic, TimelineEvent
from memory.screening.topics.labels import label_for
from portal.common.times import describe_day, describe_moment, whole_period
from portal.common.wording import note_for_person

register = template.Library()


@cache
def icon_paths() -> dict[str, str]:
    return tomllib.loads(files("portal").joinpath("icons.toml").read_text())


@register.simple_tag(name="icon")
def draw(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', icon_paths()[name]
    )


@register.filter
def when(moment: date | None, style: str = "") -> str:
    """A <time> in the reader's zone. The styles are those of `portal.common.times`."""
    if not moment:
        return ""
    if not isinstance(moment, datetime):
        return format_html('<time datetime="{}">{}</time>', moment.isoformat(), describe_day(moment, style))
    local = timezone.localtime(moment)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        local.isoformat(timespec="seconds"),
        date_format(local, "l j F Y, H:i:s T"),
        describe_moment(local, style),
    )


@register.filter
def day_in_words(day: date) -> str:
    """For SVG, which has no <time>."""
    return describe_day(day)


@register.filter
def days(event: TimelineEvent, style: str = "") -> str:
    """The days that an event is about, no more exactly than they are known."""
    first, last = event.starts_on, event.ends_on
    if not first or not last or first == last:
        return when(first, style)
    if period := whole_period(first, last, style):
        return period
    ends = style if style == "full" else ""
    return format_html("{} – {}", when(first, ends), when(last, ends))


@register.filter
def to_person(note: Item | str, pal: str) -> str:
    """A fact, an event or a summary's sentence, in the words that the person is shown."""
    return note_for_person(note, pal)


@register.filter
def initial(name: str) -> str:
    return next((letter.upper() for letter in str(name) if letter.isalnum()), "·")


@register.simple_tag
def opens_dialog(url_name: str, *args: Any, query: str = "") -> SafeString:
    """The attributes of a link that opens in the dialog or, without JavaScript, as a page."""
    url = reverse(url_name, args=args) + query
    return format_html(
        'href="{0}" hx-get="{0}" hx-target="#dialog" hx-select="unset" hx-swap="innerHTML" '
        'hx-push-url="false" aria-haspopup="dialog"',
        url,
    )


@register.simple_tag(takes_context=True)
def tab(context: Context, label: str, url_name: str, *args: Any) -> SafeString:
    url = reverse(url_name, args=args)
    current = SafeString(' aria-current="page"') if context["request"].path == url else ""
    return format_html('<a href="{}"{}>{}</a>', url, current, label)


@register.simple_tag(takes_context=True)
def home_url(context: Context) -> str:
    """An error in the memory center must not send the person to the console."""
    path = getattr(context.get("request"), "path", "")
    return "/center" if path.startswith("/center") else "/"


@register.simple_block_tag
def menu(content: SafeString, label: str) -> SafeString:
    return format_html(
        '<details class="menu"><summary class="button quiet small square" aria-label="{}">{}</summary>'
        '<div class="menu-items">{}</div></details>',
        label,
        draw("more"),
        content,
    )


@register.simple_block_tag
def notice(content: SafeString, tone: str = "", icon: str = "") -> SafeString:
    icon = icon or {"good": "check-circle", "warn": "alert", "bad": "alert"}.get(tone, "info")
    return format_html('<div class="notice {}">{}<div class="grow">{}</div></div>', tone, draw(icon), content)


@register.simple_block_tag
def emptystate(content: SafeString, icon: str, title: str) -> SafeString:
    return format_html(
        '<div class="empty"><span class="tile">{}</span><p class="empty-title">{}</p>{}</div>',
        draw(icon),
        title,
        content,
    )


@register.filter
def told_as(topic: OffLimitsTopic) -> str:
    """What the PAL is told in place of the topic."""
    return topic.label or label_for(topic.topic)


@register.filter
def lines(texts: list[str]) -> str:
    return "\n".join(texts)


@register.filter(name="counts")
def counts_in_words(counts: dict[str, int]) -> str:
    """{"facts_added": 1, "turns": 2} reads "1 fact added, 2 turns"."""
    names = {
        name: re.sub(r"s(?=_|$)", "", name, count=1) if count == 1 else name for name, count in counts.items()
    }
    phrases = (f"{count} {names[name]}" for name, count in counts.items() if count)
    return ", ".join(phrases).replace("follow_up", "follow-up").replace("_", " ")
