"""However much is remembered, each page stays small, and all of it can be reached."""

import re
from datetime import timedelta
from html import unescape
from urllib.parse import urljoin

import pytest
from django.utils.timezone import now

from memory.models import ProfileFact, Source, Store, TimelineEvent
from tests.support.center import page_sizes, words_of

MANY = 130


@pytest.fixture
def long_history(acme, anna):
    """Many of everything, with each text told apart by its number."""
    anna.talk("I collect teapots.")
    anna.start(*(f"I collect teapots, take {n}." for n in range(MANY)))
    store, at = Store.objects.get(id=anna.id), now()
    store.facts.update(confirmed_at=at + timedelta(minutes=1))
    teapots = store.facts.get(text="Collects teapots")
    Source.objects.bulk_create(
        Source(store=store, turn=turn, start=0, end=len(turn.text), fact=teapots)
        for turn in store.turns.all()
    )

    def facts(name, count=MANY, **fields):
        fields = {"store": store, "section": "background", "confirmed_at": at, "valid_from": at} | fields
        ProfileFact.objects.bulk_create(ProfileFact(text=f"{name}{n}x", **fields) for n in range(count))

    def events(name, days, **fields):
        rows = (
            TimelineEvent(store=store, text=f"{name}{n}x", starts_on=day, ends_on=day, **fields)
            for n, day in enumerate(at.date() + timedelta(days=days(n)) for n in range(MANY))
        )
        TimelineEvent.objects.bulk_create(rows)

    facts("Teapot fact")
    facts("Teapot past", ended="retired", valid_until=at)
    facts("Teapot earlier", 40, ended="replaced", valid_until=at, replaced_by=teapots)
    for number in range(7):
        group = Store.objects.get(id=acme.group(f"club {number}").id)
        facts(f"Shared{number}x", 6, store=group, contributor=store)
    times = {"said_at": at, "confirmed_at": at}
    events("Ahead", lambda n: n + 2, kind="plan", **times)
    events("Moment", lambda n: -1 - n * 3, kind="moment", **times)
    events("Rolled", lambda n: -2000, kind="moment", **times)
    long_ago = at.date() - timedelta(days=2000)
    store.events.create(
        kind="rollup", period="year", text="Old", starts_on=long_ago, ends_on=long_ago, **times
    )


def test_no_page_grows_with_the_history(visitor, long_history):
    sizes = page_sizes(visitor, "teapot")
    assert {"/", "/timeline?page=N", "/memories?part=past", "/facts/ID", "/facts/ID/forget"} <= sizes.keys()
    assert not {page: size for page, size in sizes.items() if size > 300_000}


def test_every_memory_and_every_quote_can_be_reached_by_links(anna, visitor, long_history):
    lists = re.compile(rf"{visitor.home}(/memories|/timeline|/facts/[0-9a-f-]+)?(\?.*)?")
    read, waiting = {}, {visitor.home}
    while waiting:
        response = visitor.client.get(path := waiting.pop())
        read[path] = words_of(response)
        links = (urljoin(path, unescape(link)) for link in re.findall(r'href="([^"#]*)', response.text))
        waiting |= {link for link in links if lists.fullmatch(link)} - read.keys()
    everything = " ".join(read.values())
    texts = [item.text for model in (ProfileFact, TimelineEvent) for item in model.objects.all()]
    wanted = [text for text in texts if text.endswith("x")] + [f"take {n}." for n in range(MANY)]
    assert [text for text in wanted if text not in everything] == []


def test_a_search_with_many_finds_is_paged(visitor, long_history):
    pages = (visitor.send(f"/search?page={number}", words="teapot fact") for number in range(1, 8))
    found = {text for page in pages for text in re.findall(r"fact\d+x", page)}
    assert len(found) == MANY
