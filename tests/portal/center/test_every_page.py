import re
from datetime import timedelta

from django.utils.html import escape
from django.utils.timezone import now

from memory.access.actors import Actor
from memory.actions.audit import record_view
from memory.models import Store
from portal.models import Branding
from tests.support.api import ok
from tests.support.center import Visitor, words_of
from tests.support.members import add_member
from tests.support.queries import statements

MARKUP = '"><img src=x>'
PAGES = ["", "/timeline", "/over-time", "/notes", "/conversations", "/controls", "/controls/history"]


def live(memory, visitor, hobby, days_ago, mark=""):
    """One of everything that the pages show."""
    at = (now() - timedelta(days=days_ago)).isoformat()
    memory.talk(
        f"I play {hobby} {mark}.", f"P: Good {mark}", "We finished chapter 4.", at=at, group_tags=[f"g{mark}"]
    )
    fact = ok(memory.api.post(f"{memory.url}/profile", {"text": f"Owns a hat {days_ago} {mark}"}))
    change = {"text": f"Owns a cap {days_ago} {mark}", "reason": "changed"}
    ok(memory.api.patch(f"{memory.url}/profile/{fact['fact_id']}", change))
    ok(memory.api.post(f"{memory.url}/timeline", {"kind": "thread", "text": f"Find a {hobby} club {mark}"}))
    ok(memory.api.post(f"{memory.url}/measures", {"name": f"{hobby} {mark}", "value": 3, "unit": mark}))
    attempt = {"name": f"{hobby} {mark}", "outcome": "helped", "helped_by": mark}
    ok(memory.api.post(f"{memory.url}/skills", attempt))
    memory.pin(f"Pinned {hobby} {mark}")
    memory.off_limits(f"zeppelin{days_ago} {mark.replace('img', 'hr').replace('src=x', '')}")
    visitor.send("/notes", text=f"Noted {hobby} {mark}")
    staff = add_member(memory.api.account, "support", f"{hobby}@example.com")
    record_view(
        Store.objects.get(id=memory.id), actor=Actor("member", str(staff.user_id)), reason=f"Why {mark}"
    )
    memory.start(f"Hello {mark}")


def crawl(visitor):
    """Every page and dialog that a link leads to."""
    found, waiting = {}, {visitor.home}
    while waiting:
        path = waiting.pop()
        found[path] = visitor.client.get(path)
        assert found[path].status_code == 200, path
        waiting |= set(re.findall(rf'href="({visitor.home}[^"?#]*)', found[path].text)) - set(found)
    return list(found.values())


def test_markup_in_every_field_shows_as_text(acme):
    acme.pal("guide", name=f"Maya {MARKUP}")
    Branding.objects.create(account=acme.account, name=f"Acme {MARKUP}")
    ok(acme.put("/v2/participants", {"name": MARKUP}, participant_tag="anna"))
    acme.person("anna", "coach")
    anna = acme.person("anna")
    visitor = Visitor(anna)
    live(anna, visitor, "chess", 1, MARKUP)
    sent = [
        visitor.post("/search", words=MARKUP),
        visitor.post("/controls/off-limits", topic=f"chess {MARKUP}"),
        visitor.post("/controls/download.html"),
    ]
    for response in [*crawl(visitor), *sent]:
        assert not re.search(r"<img src=x|<hr >", response.text), response.request["PATH_INFO"]
        assert escape(MARKUP) in response.text


def test_the_pages_use_plain_words_and_are_never_cached(anna, visitor):
    live(anna, visitor, "chess", 1)
    jargon = r"(?i)\b(store|consolidat\w+|salience|pins?|PAL|participant|roll-?up|[0-9a-f]{8}-[0-9a-f]{4})\b"
    for response in crawl(visitor):
        assert not re.search(jargon, words_of(response)), response.request["PATH_INFO"]
        assert "no-store" in response["Cache-Control"]


def test_no_page_makes_more_queries_as_memory_grows(anna, visitor):
    def queries(ask):
        with statements() as made:
            assert ask().status_code == 200
        return len(made)

    def counts():
        paths = [*PAGES, *visitor.conversations()[:1]]
        return [
            *(queries(lambda path=path: visitor.get(path)) for path in paths),
            queries(lambda: visitor.post("/search", words="play")),
            queries(lambda: visitor.post("/controls/download.html")),
        ]

    live(anna, visitor, "chess", 200)
    live(anna, visitor, "cricket", 190)
    # A theme has a query of its own, and takes three conversations.
    for said in ("My dad had a fall.", "I worry about my dad's health.", "My dad is back in hospital."):
        anna.talk(said, at=(now() - timedelta(days=185)).isoformat())
    assert ok(anna.api.get(f"{anna.url}/themes"))["data"]
    few = counts()
    for number, hobby in enumerate(["oboe", "tennis", "piano", "golf"]):
        live(anna, visitor, hobby, 150 - 30 * number)
    assert counts() == few
