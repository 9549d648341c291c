from datetime import timedelta

from django.utils import timezone

from memory.actions.retention import apply_retention
from tests.support.api import ok, work

LONG_AGO = "2020-01-06T10:00:00Z"


def after(days):
    apply_retention(timezone.now() + timedelta(days=days))
    work()


def test_transcripts_expire_by_our_clock_and_facts_say_so(acme, traces):
    acme.pal("guide", transcript_days=30)
    anna = acme.person()
    call = anna.talk("I live in Leeds.", "P: Marmalade weather!", at=LONG_AGO)
    after(29)
    assert traces.of("Marmalade")
    after(31)
    assert traces.of("Marmalade") == []
    (source,) = anna.fact("Leeds")["sources"]
    assert (source["quote"], source["expired"], source["conversation_id"]) == (None, True, call.id)
    assert acme.post(f"{call.url}/reprocess").json()["code"] == "no_transcript"


def test_a_pal_can_keep_no_transcript_once_it_has_learned(acme, traces):
    acme.pal("guide", transcript_days=0)
    anna = acme.person()
    lines = ("I collect teapots. I live in Leeds.", "P: Marmalade weather!")
    call = anna.start(*lines)
    after(1)
    assert traces.of("Marmalade")
    call.end()
    call.end(*lines, "I speak Welsh.")
    assert (traces.of("Marmalade"), call.words) == ([], ["", "", ""])
    assert anna.fact("Welsh")
    anna.forget("teapots")
    assert traces.of("teapot") == []
    assert anna.fact("Leeds")


def test_words_can_be_taken_back_after_their_transcript_has_gone(acme, traces):
    acme.pal("guide", transcript_days=0)
    anna = acme.person()
    call = anna.talk("I live in Leeds.", "P: And?", "I collect teapots.", "P: Nice.")
    call.say("Please don't remember that.")
    assert traces.of("teapot") == []
    assert anna.fact("Leeds")


def test_learned_memory_expires_apart_from_transcripts_and_pins(acme):
    acme.pal("guide", memory_days=10, transcript_days=None)
    anna = acme.person()
    anna.pin("Prefers large type.")
    calls = [
        anna.talk(line) for line in ("I live in Leeds.", "I keep bees.", "I speak Welsh.", "I love hiking.")
    ]
    after(9)
    assert anna.fact("Leeds")
    after(11)
    store = ok(acme.get(anna.url))
    assert (store["learned"], len(store["pinned_memories"])) == ({"profile": [], "timeline": []}, 1)
    assert calls[0].words == ["I live in Leeds."]


def test_patient_education_keeps_transcripts_for_a_short_time(acme):
    assert acme.pal("iris", role="patient_education")["transcript_days"] == 30
