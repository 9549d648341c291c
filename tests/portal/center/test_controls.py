import pytest

from memory.access.actors import Actor
from memory.actions.audit import record_view
from memory.models import OffLimitsTopic, Store
from memory.screening.topics import match_texts
from portal.center.topics import COMMON
from tests.support.api import ok
from tests.support.center import Visitor, words_of
from tests.support.members import add_member


def test_a_pause_withholds_memory_until_it_is_over(anna, visitor):
    anna.talk("I play the oboe.")
    for _ in range(2):
        assert "Memory is paused" in visitor.send("/controls/pause")
        assert "oboe" not in anna.text()
    visitor.send("/controls/resume")
    assert "oboe" in anna.text()


def test_opting_in_is_offered_only_where_the_pal_asks_for_it(acme, visitor):
    assert "Remember me" not in visitor.read("/controls")
    acme.pal("nurse", memory_mode="opt_in")
    patient = acme.person("anna", "nurse")
    careful = Visitor(patient)
    assert "only if you say so" in careful.read()
    careful.send("/controls/opt-in")
    patient.talk("I play the oboe.")
    assert "oboe" in patient.text()
    careful.send("/controls/opt-out")
    assert "oboe" not in patient.text()


def test_a_topic_is_previewed_with_the_notes_that_stay_and_then_ruled_out(anna, visitor):
    anna.talk("I have diabetes.", "I play the oboe.")
    anna.pin("Has asthma.")
    anna.pin("Takes insulin.", hidden=True)
    preview = visitor.send("/controls/off-limits", topic="Health")
    assert all(words in preview for words in ("I have diabetes", "Has asthma.", "hidden from you stay"))
    assert "insulin" not in preview
    assert not OffLimitsTopic.objects.exists()
    assert "Forgotten: 1 memory" in visitor.send("/controls/off-limits", topic="Health", confirmed="yes")
    assert "diabetes" not in anna.text()
    assert "oboe" in anna.text()


def test_a_topic_can_be_allowed_again(anna, visitor):
    topic = anna.off_limits("teapots")
    visitor.send(f"/controls/off-limits/{topic['id']}/allow")
    anna.talk("I collect teapots.")
    assert anna.facts("teapots")


def test_a_topic_needs_words(visitor):
    assert "no words here" in visitor.send("/controls/off-limits", topic="…", confirmed="yes")
    assert not OffLimitsTopic.objects.exists()


def test_each_common_topic_is_one_that_the_screen_knows():
    examples = ["I have asthma", "My mortgage is overdue", "I go to the mosque", "I voted Labour"]
    examples += ["My girlfriend and I broke up", "I was arrested"]
    assert all(match_texts([name], [said])[0] for name, said in zip(COMMON, examples, strict=True))


@pytest.mark.parametrize("kind", ["json", "html"])
def test_a_download_holds_everything_but_hidden_pins_and_is_on_record(anna, visitor, kind):
    anna.talk("I play the oboe.", "P: Reeds are fiddly.")
    anna.pin("On the family plan.")
    anna.pin("Pays late.", hidden=True)
    anna.off_limits("my ex")
    response = visitor.post(f"/controls/download.{kind}")
    assert response["Content-Disposition"].startswith("attachment")
    assert "no-store" in response["Cache-Control"]
    held = (
        {"json": "Plays the oboe", "html": "You play the oboe"}[kind],
        "Reeds are fiddly.",
        "On the family plan.",
        "my ex",
    )
    assert all(words in response.text for words in held)
    assert "Pays late" not in response.text
    assert "Downloaded a copy You" in visitor.read("/controls/history")


def test_the_person_sees_who_looked_and_why_but_not_their_address(acme, anna, visitor):
    anna.talk("I play the oboe.")
    assert "No staff have opened this" in visitor.read("/controls")
    support = add_member(acme.account, "support")
    record_view(
        Store.objects.get(id=anna.id), actor=Actor("member", str(support.user_id)), reason="Ticket 44"
    )
    anna.forget("oboe")
    page = visitor.read("/controls")
    assert "Looked at this memory Support at Acme" in page
    assert "Their reason: Ticket 44" in page
    assert "Had a memory forgotten The Acme app" in page
    assert support.user.email not in page
    assert "Acme app" not in visitor.read("/controls/history?by=staff")


@pytest.mark.parametrize("pausing", [False, True])
def test_erasing_keeps_the_controls_and_the_developers_notes(anna, visitor, pausing):
    anna.talk("I play the oboe.")
    anna.pin("On the family plan.")
    anna.off_limits("my ex")
    visitor.send("/notes", text="Call me Annie.")
    preview = visitor.read("/controls/erase")
    assert all(words in preview for words in ("1 conversation", "1 note of yours", "1 note written by Acme"))
    page = words_of(visitor.post("/controls/erase", **{"pause": "on"} if pausing else {}))
    assert "Erased: 1 conversation, 1 thing about you" in page
    context = anna.text()
    assert [words in context for words in ("oboe", "Annie", "family plan", "my ex")] == [0, 0, 1, 1]
    assert ok(anna.api.get(anna.url))["paused"] == pausing
