"""What is due across an account, the person's choice to be contacted, and the webhook."""

import time
from datetime import UTC, date, datetime, timedelta
from itertools import product

import pytest
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.outreach import announce_follow_ups
from memory.context import followups
from memory.context.due import due_in, next_daytime
from memory.integrations.outreach import announce_due
from memory.models import AuditEntry, Pal, Store, TimelineEvent, WebhookDelivery
from tests.support.api import MONDAY, ok, work
from tests.support.center import Visitor, words_of
from tests.support.learner import note
from tests.support.members import add_member, client_for
from tests.support.merging import merge
from tests.support.races import elsewhere, someone_waits_for_a_lock, uncommitted
from tests.support.receiver import heard, log_of, receiving


def days_ago(days):
    return timezone.now().date() - timedelta(days=days)


def plan(memory, text="Oboe exam", on=None):
    body = {"kind": "plan", "text": text, "starts_on": str(on or days_ago(3))}
    return ok(memory.api.post(f"{memory.url}/timeline", body))["event_id"]


def due(api, **query):
    return ok(api.get("/v2/follow-ups", **query))["data"]


def move_to(memory, zone):
    ok(memory.api.put("/v2/participants", {"timezone": zone}, participant_tag=memory.tag))


def set_clock(memory, hour):
    """Move the person to where it is this hour now."""
    ahead = (hour - timezone.now().hour + 12) % 24 - 12
    move_to(memory, f"Etc/GMT{-ahead:+}")


def willing(memory):
    set_clock(memory, 13)
    memory.set(outreach=True)
    return memory


def announced(receiver):
    announce_due()
    return [message["data"]["event_id"] for message in heard(receiver)]


def choice(memory):
    store = ok(memory.api.get(memory.url))
    return store["outreach"], store["outreach_declined"]


@pytest.fixture
def receiver(acme, settings):
    with receiving(acme, settings, events=["follow_up_due"]) as server:
        yield server


def test_a_plan_is_listed_once_its_day_is_over_where_the_person_lives(acme, anna):
    ben = acme.person("ben")
    move_to(anna, "Pacific/Auckland")
    move_to(ben, "America/Los_Angeles")
    for person in (anna, ben):
        person.talk("I have a board meeting on 5 March.", at=MONDAY)
    assert due(acme, at="2026-03-05T10:00:00Z") == []
    (hers,) = anna.context("2026-03-05T12:00:00Z")["follow_ups"]
    assert due(acme, at="2026-03-05T12:00:00Z") == [
        {
            "memory_store_id": anna.id,
            "pal_id": "guide",
            "participant_tag": "anna",
            "event_id": hers["event_id"],
            **{name: hers[name] for name in ("kind", "text", "by", "basis", "form", "said_at")},
            "due_on": "2026-03-06",
            "may_reach_out": False,
        }
    ]
    assert len(due(acme, at="2026-03-06T00:30:00")) == 2
    assert due(acme, at="2026-04-06T12:00:00Z") == []
    assert acme.get("/v2/follow-ups", at="Friday").status_code == 400
    for _ in range(followups.MOST_OFFERS):
        anna.start(at="2026-03-07T12:00:00Z")
    assert [each["participant_tag"] for each in due(acme, at="2026-03-08T12:00:00Z")] == ["ben"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_the_index_leaves_out_nothing_that_the_contexts_rule_finds_due(anna, zone):
    move_to(anna, zone)
    store, start = Store.objects.get(id=anna.id), datetime(2026, 3, 2, tzinfo=UTC)
    shapes = product(["waiting", "asked", "resolved"], [None, date(2026, 3, 5)], [None, 7], [0, 23])
    events = [
        store.events.create(
            kind="plan",
            text="Exam",
            follow_up=state,
            starts_on=day,
            ends_on=day,
            recurs_days=recurs,
            said_at=start,
            confirmed_at=start + timedelta(hours=hour),
        )
        for state, day, recurs, hour in shapes
    ]
    for day, hour in product([2, 3, 4, 6, 7, 8, 33, 34, 60, 61, 127, 128], [1, 11, 22]):
        at = (start + timedelta(days=day, hours=hour)).astimezone(store.zone)
        expected = {event.id for event in events if followups.is_due(event, at)}
        assert {each.event.id for each in due_in(store, at)} == expected, at
        assert {each.event.id for each in due_in(store, at.replace(tzinfo=None))} == expected, at


def test_an_open_matter_is_not_listed_for_a_day_before_it_came_up(acme, anna):
    ok(acme.post(f"{anna.url}/timeline", {"kind": "thread", "text": "Looking for a flat"}))
    assert (len(due(acme)), due(acme, at=f"{days_ago(2)}T12:00:00Z")) == (1, [])


def test_the_pals_own_promise_and_an_observation_are_marked_as_such(acme, anna):
    plan(anna)
    TimelineEvent.objects.update(by="assistant", basis="observed")
    assert [(each["by"], each["basis"]) for each in due(acme)] == [("assistant", "observed")]
    assert "The PAL's promise Observed" in words_of(client_for(add_member(acme.account)).get("/console"))


def test_the_list_is_paged_within_the_keys_reach_and_its_reads_are_on_record(acme, rival, anna):
    pupil = acme.person("ben", "tutor")
    first, second = plan(anna, on=days_ago(9)), plan(pupil)
    plan(rival.person())
    reader = acme.with_key("read")
    for _ in range(2):
        page = ok(reader.get("/v2/follow-ups", limit=1, page=2))
    assert ([each["event_id"] for each in page["data"]], page["total_count"]) == ([second], 2)
    reads = AuditEntry.objects.filter(action="store.read", actor_id=str(reader.key.id))
    assert [str(entry.store_id) for entry in reads] == [pupil.id]
    due(reader)
    assert reads.all().count() == 2
    assert [each["event_id"] for each in due(acme, pal_id="guide")] == [first]
    assert [each["event_id"] for each in due(acme, memory_store_id=pupil.id)] == [second]
    limited = acme.with_key("read", ["tutor"])
    assert [each["event_id"] for each in due(limited)] == [second]
    assert due(limited, pal_id="guide") == []
    for outsider in (limited, rival):
        assert outsider.get("/v2/follow-ups", memory_store_id=anna.id).status_code == 404


STOPS = {
    "paused": lambda anna, url: anna.set(paused=True),
    "no consent": lambda anna, url: Pal.objects.update(memory_mode="opt_in"),
    "held out": lambda anna, url: (Pal.objects.update(holdout_percent=10), Store.objects.update(lot=0)),
    "don't ask": lambda anna, url: ok(anna.api.patch(url, {"ask": False})),
    "settled": lambda anna, url: ok(anna.api.patch(url, {"follow_up": "resolved"})),
    "moved": lambda anna, url: ok(anna.api.patch(url, {"starts_on": str(days_ago(-5))})),
    "forgotten": lambda anna, url: ok(anna.api.delete(url)),
    "erased": lambda anna, url: ok(anna.api.delete(anna.url)),
}


@pytest.mark.parametrize("stop", STOPS.values(), ids=STOPS)
def test_what_must_not_be_asked_is_neither_listed_nor_announced(acme, anna, receiver, stop):
    event = plan(willing(anna))
    assert [each["may_reach_out"] for each in due(acme)] == [True]
    stop(anna, f"{anna.url}/timeline/{event}")
    assert (due(acme), announced(receiver), log_of(acme, receiver)) == ([], [], [])


@pytest.mark.parametrize(
    "stop", [*STOPS.values(), lambda anna, url: anna.set(outreach=False)], ids=[*STOPS, "turned off"]
)
def test_a_retry_is_withdrawn_if_it_is_no_longer_wanted(acme, anna, receiver, stop):
    event, receiver.status = plan(willing(anna)), 500
    assert announced(receiver) == [event]
    stop(anna, f"{anna.url}/timeline/{event}")
    WebhookDelivery.objects.update(due_at=timezone.now())
    assert announced(receiver) == [event]
    assert log_of(acme, receiver) == [("failed", 1, "withdrawn")]


def test_a_group_has_no_follow_ups_and_no_outreach(acme):
    club = acme.group("club")
    plan(club)
    assert due(acme) == []
    assert acme.patch(club.url, {"outreach": True}).status_code == 400


def test_it_is_announced_once_with_ids_only_to_webhooks_that_name_it(acme, anna, receiver, traces):
    ok(acme.post("/v2/webhooks", {"url": receiver.webhook["url"]}))
    set_clock(anna, 13)
    event = plan(anna)
    assert announced(receiver) == []
    anna.set(outreach=True)
    assert announced(receiver) == announced(receiver) == [event]
    (message,) = heard(receiver)
    assert message["type"] == "follow_up_due"
    assert message["data"] == {"action": "follow_up.announced", "memory_store_id": anna.id, "event_id": event}
    ok(acme.delete(f"{anna.url}/timeline/{event}"))
    assert traces.of("oboe") == []


def test_neither_the_first_attempt_nor_a_retry_is_made_at_night(acme, anna, receiver):
    event, receiver.status = plan(willing(anna)), 500
    set_clock(anna, 2)
    assert announced(receiver) == []
    set_clock(anna, 13)
    assert announced(receiver) == [event]
    set_clock(anna, 22)
    WebhookDelivery.objects.update(due_at=timezone.now())
    assert announced(receiver) == [event]
    waiting = WebhookDelivery.objects.get()
    assert (waiting.state, waiting.attempts) == ("pending", 1)
    assert waiting.due_at.astimezone(Store.objects.get().zone).hour == 9
    set_clock(anna, 10)
    WebhookDelivery.objects.update(due_at=timezone.now())
    assert announced(receiver) == [event, event]


def test_an_open_matter_waits_a_day_and_a_goal_is_announced_each_time_round(acme, anna, receiver):
    ok(acme.post(f"{willing(anna).url}/timeline", {"kind": "thread", "text": "Looking for a flat"}))
    assert (len(due(acme)), announced(receiver)) == (1, [])
    TimelineEvent.objects.update(confirmed_at=timezone.now() - timedelta(days=8))
    assert len(announced(receiver)) == 1
    TimelineEvent.objects.update(recurs_days=7, follow_up="asked", announced_on=days_ago(9))
    assert len(announced(receiver)) == len(announced(receiver)) == 2


def test_a_plan_that_was_learned_twice_is_announced_once_and_another_of_that_day_too(
    acme, anna, receiver, learner
):
    willing(anna)
    for text in ("Has a job interview", "Has an interview at the museum", "Sees the dentist"):
        learner.proposes(note(text, text, kind="plan", starts_on=days_ago(3), follow_up=True))
        anna.talk(f"{text}.", at=f"{days_ago(6)}T12:00:00Z")
    texts = {each["event_id"]: each["text"] for each in due(acme)}
    assert len(texts) == 3
    for _ in range(2):
        assert sorted("interview" in texts[event] for event in announced(receiver)) == [False, True]


def test_an_open_matter_that_is_updated_is_not_announced_again(acme, anna, receiver):
    body = {"kind": "thread", "text": "Looking for a flat"}
    event = ok(acme.post(f"{willing(anna).url}/timeline", body))["event_id"]
    TimelineEvent.objects.update(confirmed_at=timezone.now() - timedelta(days=8))
    assert announced(receiver) == [event]
    ok(acme.patch(f"{anna.url}/timeline/{event}", {"text": "Looking for a house", "reason": "changed"}))
    TimelineEvent.objects.update(confirmed_at=timezone.now() - timedelta(days=3), announced_on=days_ago(5))
    assert (len(due(acme)), announced(receiver)) == (1, [event])


def test_a_goal_is_not_announced_again_because_the_person_has_travelled_east(anna, receiver):
    plan(willing(anna))
    last_came_up = datetime(2026, 3, 2, 15, tzinfo=UTC)
    TimelineEvent.objects.update(recurs_days=7, follow_up="asked", confirmed_at=last_came_up)
    for zone, days in (("Europe/London", 7), ("Pacific/Auckland", 7.4), ("Pacific/Auckland", 8.4)):
        move_to(anna, zone)
        announce_follow_ups(Store.objects.get(), last_came_up + timedelta(days=days), actor=SYSTEM)
        assert WebhookDelivery.objects.count() == 1


@pytest.mark.parametrize(
    ("zone", "night", "morning"),
    [
        ("America/New_York", "2026-03-08T12:59:00Z", "2026-03-08T13:00:00Z"),
        ("America/New_York", "2026-11-01T13:59:00Z", "2026-11-01T14:00:00Z"),
        ("Asia/Kathmandu", "2026-06-01T14:15:00Z", "2026-06-02T03:15:00Z"),
    ],
)
def test_the_day_starts_by_the_persons_clock_also_when_that_has_just_changed(
    anna, receiver, zone, night, morning
):
    night, morning = map(datetime.fromisoformat, (night, morning))
    plan(willing(anna), on=night.date() - timedelta(days=2))
    move_to(anna, zone)
    assert next_daytime(Store.objects.get(), night) == morning
    for now, sent in ((night, 0), (morning, 1), (morning + timedelta(days=1), 1)):
        announce_follow_ups(Store.objects.get(), now, actor=SYSTEM)
        assert WebhookDelivery.objects.count() == sent


def test_a_plan_that_is_moved_to_a_later_day_is_announced_after_that_day(acme, anna, receiver):
    event = plan(willing(anna))
    assert announced(receiver) == [event]
    ok(acme.patch(f"{anna.url}/timeline/{event}", {"starts_on": str(days_ago(-3))}))
    for days, sent in ((1, 1), (5, 2), (6, 2)):
        announce_follow_ups(Store.objects.get(), timezone.now() + timedelta(days=days), actor=SYSTEM)
        assert WebhookDelivery.objects.count() == sent


def test_a_reprocess_does_not_announce_it_again_however_it_is_worded(anna, receiver, learner):
    def learns(text):
        learner.proposes(note(text, "My viva", kind="plan", starts_on=days_ago(3), follow_up=True))

    learns("Has a viva")
    call = willing(anna).talk("My viva is coming up.", at=f"{days_ago(6)}T12:00:00Z")
    assert len(announced(receiver)) == 1
    for text in ("Has a viva", "Defends the thesis", None, "Sits an oral exam"):
        learns(text) if text else learner.proposes()
        call.reprocess()
        assert (len(anna.events()), len(announced(receiver))) == (1, 1), text


def test_it_waits_for_a_conversation_that_is_still_to_be_learned_from(anna, receiver):
    event = plan(willing(anna))
    anna.start("I keep bees.", ended=True)
    assert announced(receiver) == []
    work()
    assert announced(receiver) == [event]


def test_neither_the_first_attempt_nor_a_retry_is_made_while_the_person_is_talking(anna, receiver):
    event, receiver.status = plan(willing(anna)), 500
    call = anna.start("I keep bees.")
    assert announced(receiver) == []
    call.end()
    assert announced(receiver) == [event]
    call = anna.start("I keep hens too.")
    WebhookDelivery.objects.update(due_at=timezone.now())
    assert announced(receiver) == [event]
    call.end()
    WebhookDelivery.objects.update(due_at=timezone.now())
    assert announced(receiver) == [event, event]


@pytest.mark.django_db(transaction=True)
def test_two_workers_announce_it_once(anna, receiver):
    plan(willing(anna))
    with uncommitted(lambda: announce_follow_ups(Store.objects.get(), timezone.now(), actor=SYSTEM)) as pool:
        second = elsewhere(pool, announce_due)
        while not (second.done() or someone_waits_for_a_lock()):
            time.sleep(0.01)
    assert WebhookDelivery.objects.count() == 1


def test_only_the_person_can_turn_on_what_they_turned_off(acme, anna):
    visitor = Visitor(anna)
    assert choice(anna) == (False, False)
    assert [anna.set(outreach=on)["outreach"] for on in (True, False, True)] == [True, False, True]
    assert "may no longer get in touch" in visitor.send("/controls/outreach-off")
    anna.set(outreach=False)
    ok(acme.post(f"{anna.url}/reset"))
    refused = acme.patch(anna.url, {"outreach": True})
    assert (refused.status_code, refused.json()["code"]) == (409, "outreach_declined")
    assert "Turned off by the person" in words_of(
        client_for(add_member(acme.account)).get(f"/console/stores/{anna.id}")
    )
    Visitor(anna).send("/controls/outreach-on")
    assert choice(anna) == (True, False)
    changes = AuditEntry.objects.filter(action__startswith="outreach.").order_by("id")
    assert [entry.actor_kind for entry in changes] == ["key", "key", "key", "person", "person"]


def test_an_export_keeps_the_choice_and_what_was_announced(acme, rival, anna, receiver):
    plan(willing(anna))
    assert len(announced(receiver)) == 1
    export = ok(acme.get(f"{anna.url}/export"))
    ok(acme.delete(anna.url))
    ok(acme.post("/v2/memory-stores/import", export))
    work()
    assert ([each["may_reach_out"] for each in due(acme)], len(announced(receiver))) == ([True], 1)
    unwilling = rival.person()
    Visitor(unwilling).send("/controls/outreach-off")
    ok(rival.post("/v2/memory-stores/import", export))
    assert choice(unwilling) == (False, True)


@pytest.mark.parametrize(
    ("guests", "merged"), [("on", (True, False)), ("", (False, False)), ("off", (False, True))]
)
def test_a_merge_keeps_outreach_only_if_both_had_it(acme, anna, guests, merged):
    guest = acme.person("guest-7")
    anna.set(outreach=True)
    if guests:
        Visitor(guest).send(f"/controls/outreach-{guests}")
    (store,) = merge(acme)["stores"]
    assert (choice(anna), store["outreach"]) == (merged, merged[0])


def test_the_overview_stops_counting_and_the_list_has_all(acme, anna, monkeypatch):
    monkeypatch.setattr("portal.console.follow_ups.MOST_COUNTED", 2)
    for days in (3, 4, 5):
        plan(anna, on=days_ago(days))
    owner = client_for(add_member(acme.account))
    assert "Follow-ups due 2+" in words_of(owner.get("/console"))
    assert owner.get("/console/follow-ups").text.count("Oboe") == 3


def test_the_console_lists_what_is_due_and_support_gets_only_the_count(acme, rival, anna):
    owner, support = (client_for(add_member(acme.account, role)) for role in ("owner", "support"))
    plan(rival.person(), "Tuba exam")
    assert "Nothing is due" in owner.get("/console").text
    for days in range(3, 10):
        plan(anna, f"<b>Oboe</b> exam {days}", days_ago(days))
    assert "Follow-ups due 7" in words_of(support.get("/console"))
    assert "Oboe" not in support.get("/console").text
    home = owner.get("/console").text
    assert home.count("&lt;b&gt;Oboe") == 5
    assert ("exam 3" in home, "exam 9" in home) == (True, False)
    assert AuditEntry.objects.filter(action="store.viewed").count() == 1
    assert owner.get("/console/follow-ups").text.count("&lt;b&gt;Oboe") == 7
