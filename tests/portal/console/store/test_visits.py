from datetime import timedelta

from django.utils import timezone

from memory.models import AuditEntry, Store
from portal.console.store import gate
from tests.support.console import Staff, words_of
from tests.support.members import count_queries

TABS = ("", "/timeline", "/pins", "/conversations", "/deliveries", "/context", "/search", "/audit")


def visits():
    return AuditEntry.objects.filter(action="store.viewed")


def test_a_visit_is_one_entry_however_many_pages_it_takes(anna, developer, monkeypatch):
    for tab in TABS:
        developer.read(tab)
    assert visits().count() == 1
    Staff(anna, "owner").read()
    assert visits().count() == 2
    later = timezone.now() + gate.VISIT + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    developer.read()
    assert visits().count() == 3


def test_support_gives_a_reason_and_is_then_taken_where_they_were_going(anna, support):
    anna.pin("Call me Zinnia")
    asking = support.get("/pins").url
    assert "in words" in words_of(support.client.post(asking, {"reason": "..."}))
    assert not visits().exists()
    assert support.client.post(asking, {"reason": "Ticket 4411"}).url == f"{support.url}/pins"
    assert "Call me Zinnia" in support.read("/pins")
    assert visits().get().reason.text == "Ticket 4411"


def test_a_reason_opens_one_store_to_one_member_for_a_while(acme, anna, support, monkeypatch):
    support.with_reason()
    assert Staff(acme.person("ben"), "support").get().status_code == 302
    assert Staff(anna, "support", email="other@acme.example").get().status_code == 302
    later = timezone.now() + gate.VISIT + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert "/reason" in support.get().url


def test_the_reason_page_leads_nowhere_but_into_the_store(support):
    assert support.post("/reason?next=//elsewhere.example", reason="A ticket").url == support.url


def test_support_audits_and_pauses_with_no_reason_and_undoes_only_their_own_pause(anna, support):
    assert "Store created" in support.read("/audit")
    support.do("/pause")
    assert Store.objects.get().paused
    support.do("/resume")
    anna.set(paused=True)
    support.do("/pause")
    assert support.post("/resume").status_code == 403
    assert Store.objects.get().paused
    assert not visits().exists()


def test_support_never_sees_an_off_limits_topic_even_in_a_pin(anna, developer, support):
    anna.pin("Never ask about the divorce", key="divorce-note")
    anna.pin("The divorce is final in May", expires_at="2020-01-01T00:00:00Z")
    anna.pin("Call me Zinnia")
    call = anna.start()
    anna.off_limits("divorce")
    support.with_reason()
    for page in ("", "/pins", "/context", "/deliveries", f"/conversations/{call.id}"):
        assert "divorce" in developer.read(page)
        assert "divorce" not in support.get(page).text
        assert "Hidden from support" in support.read(page)
    assert "Call me Zinnia" in support.read("/context")


def test_a_groups_source_leads_to_the_speakers_store_which_needs_its_own_reason(acme, anna):
    call = anna.talk("We finished chapter 4. My cat is called Quillon.", group_tags=["class"])
    support = Staff(acme.group("class"), "support").with_reason()
    assert "We finished chapter 4" in support.read("/timeline")
    assert not [tab for tab in TABS if "Quillon" in support.read(tab)]
    assert support.get(f"/conversations/{call.id}").status_code == 404
    assert "/reason" in support.client.get(f"/console/stores/{anna.id}/conversations/{call.id}").url


def test_every_tab_takes_the_same_queries_however_much_there_is(anna, developer):
    def grow(day, *lines):
        anna.pin(f"Note {day}")
        anna.start(at=f"2026-03-{day:02}T10:00:00Z").end(*lines)

    grow(1, "I live in Leeds. I have an exam tomorrow.")
    grow(2, "I live in York.")
    call = anna.start("I play the oboe.")
    call.end()
    urls = [developer.url + tab for tab in (*TABS, f"/conversations/{call.id}")]
    developer.read()
    few = [count_queries(developer.client, url) for url in urls]
    for day, thing in enumerate(("kayak", "tortoise", "piano", "greenhouse"), 3):
        grow(day, f"I have a {thing}.", f"I bought a {thing} cover yesterday.")
    call.end("I play the oboe.", "P: Lovely.", "I love olives.", "I work at a bakery.")
    more = [count_queries(developer.client, url) for url in urls]
    assert dict(zip(urls, more, strict=True)) == dict(zip(urls, few, strict=True))
