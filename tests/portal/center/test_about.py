from datetime import timedelta

from django.utils.timezone import now

from memory.actions.retention import expire_turns
from memory.models import AuditEntry, Store
from tests.support.center import Visitor, fact_path, words_of


def test_a_belief_shows_its_section_its_date_and_its_words(anna, visitor):
    anna.talk("Oh, I play the oboe.", at="2024-03-02T16:00:00Z")
    page = visitor.read()
    assert "You play the oboe" in page
    assert f"From 2 March 2024: {anna.fact('oboe')['sources'][0]['quote']}" in page
    assert "Their life" not in page
    assert f"{visitor.conversations()[0]}?turn=0#turn-0" in visitor.get().content.decode()


def test_words_that_have_expired_are_said_to_have(anna, visitor):
    anna.talk("I play the oboe.")
    store = Store.objects.get(id=anna.id)
    expire_turns(store, store.turns.all())
    assert "The words of that conversation are no longer kept" in visitor.read()
    assert "the older ones here are gone" in visitor.read(visitor.conversations()[0])


def test_a_fact_that_a_hidden_pin_overrides_is_shown_without_the_pin(anna, visitor):
    anna.pin("Reads at grade 3.", hidden=True)
    anna.talk("I read at grade 8.")
    page = visitor.read()
    assert "grade 8" in page
    assert "A note says otherwise" in page
    assert "grade 3" not in page


def test_a_fact_that_has_lapsed_is_still_there_to_forget(anna, visitor):
    anna.talk("I've got a cold this week.", at=(now() - timedelta(days=60)).isoformat())
    assert "1 thing that is no longer true" in visitor.read()
    visitor.send(fact_path(anna, "cold", "forget", history="true"))
    assert not anna.facts("cold", history="true")


def test_everything_is_still_shown_during_a_pause(anna, visitor):
    anna.talk("I play the oboe.")
    anna.set(paused=True)
    assert "oboe" in visitor.read()
    assert "oboe" in visitor.send("/search", words="oboe").partition("Memories")[2]


def test_wrong_drops_the_old_words(anna, visitor):
    anna.talk("I play the viola.")
    page = visitor.send(fact_path(anna, "viola", "wrong"), text="Plays the violin", version=1)
    assert "Corrected on" in page
    assert "viola" not in page + anna.text()
    assert "violin" in anna.text()
    assert AuditEntry.objects.get(action="fact.corrected").actor_kind == "person"


def test_changed_keeps_the_old_words_beneath(anna, visitor):
    anna.talk("I live in Leeds.")
    page = visitor.send(fact_path(anna, "Leeds", "changed"), text="Lives in York", version=1)
    assert page.index("You live in York") < page.index("What it was before") < page.index("Leeds")
    assert [fact["text"] for fact in anna.facts()] == ["Lives in York"]


def test_an_edit_that_crosses_another_is_held_back_once(anna, visitor):
    anna.talk("I play the viola.")
    path = fact_path(anna, "viola", "wrong")
    anna.correct("viola", "Plays the cello", "wrong")
    refused = visitor.post(path, text="Plays the violin", version=1)
    assert "Someone changed this" in words_of(refused)
    assert "You play the cello" in words_of(refused)
    assert refused.context["form"]["text"].value() == "Plays the violin"
    assert anna.facts("cello")
    visitor.send(path, text="Plays the violin", version=refused.context["form"]["version"].value())
    assert anna.facts("violin")


def test_a_change_to_what_has_since_been_replaced_points_to_the_latest(anna, visitor):
    anna.talk("I live in Leeds.")
    path = fact_path(anna, "Leeds", "changed")
    anna.correct("Leeds", "Lives in Hull", "changed")
    assert "changed again since you opened it" in visitor.send(path, text="Lives in York", version=1)
    assert [fact["text"] for fact in anna.facts()] == ["Lives in Hull"]


def test_a_refused_correction_says_why_and_keeps_what_was_typed(anna, visitor):
    anna.talk("I play the viola.")
    anna.off_limits("health")
    path, same = fact_path(anna, "viola", "wrong"), anna.fact("viola")["text"]
    page = visitor.send(path, text="Has diabetes", version=1)
    assert "never remembered here" in page
    assert "Has diabetes" in page
    assert "Change it first" in visitor.send(path, text=same, version=1)
    assert "no words here" in visitor.send(path, text="?!", version=1)
    assert anna.fact("viola")["origin"] == "learned"


def test_forgetting_shows_what_will_go_and_then_says_what_went(anna, visitor):
    anna.talk("I collect teapots.", "P: Teapots are a fine thing to collect.", "I play the oboe.")
    path = fact_path(anna, "teapots", "forget")
    preview = visitor.read(path)
    assert "Teapots are a fine thing" in preview
    assert "2 passages of conversations" in preview
    assert "oboe" not in preview
    assert anna.facts("teapots")
    page = visitor.send(path)
    assert "Forgotten: 1 memory" in page
    assert "2 passages of conversations" in page
    assert "teapot" not in (page + anna.text() + str(visitor.client.cookies)).lower()
    assert "forgotten or deleted already" in words_of(visitor.post(path))


def test_never_bring_this_up_forgets_it_whatever_the_topic_is_called(anna, visitor):
    anna.talk("I collect teapots.")
    path = fact_path(anna, "teapots", "never")
    assert "I collect teapots" in visitor.send(path, topic="my savings")
    assert anna.facts("teapots")
    visitor.send(path, topic="my savings", confirmed="yes")
    assert not anna.facts("teapots")
    assert "my savings" in visitor.read("/controls")


def test_a_person_sees_and_forgets_only_their_own_share_of_a_group(acme, anna, visitor):
    ben, group = acme.person("ben"), acme.group("choir")
    anna.talk("We finished chapter 4.", group_tags=["choir"])
    ben.talk("Our class finished the volcano project.", group_tags=["choir"])
    hers, his = (group.event(word)["event_id"] for word in ("chapter", "volcano"))
    assert "chapter 4" in visitor.read().partition("Shared with choir")[2]
    assert "volcano" not in visitor.read()
    assert visitor.post(f"/events/{his}/forget").status_code == 404
    visitor.send(f"/events/{hers}/forget")
    assert not group.events("chapter")
    assert "volcano" in Visitor(ben).read()


def test_search_finds_memories_notes_and_words_but_no_hidden_pin(anna, visitor):
    anna.talk("I play the oboe.", "P: Oboe reeds are fiddly.", "I live in Leeds.")
    anna.pin("Oboe lessons are paid for.")
    anna.pin("Oboe rental is overdue.", hidden=True)
    found = visitor.send("/search", words="OBOE")
    assert all(words in found for words in ("You play the oboe", "lessons are paid", "reeds are fiddly"))
    assert "overdue" not in found
    assert "You live in Leeds" not in found
    assert "Nothing found" in visitor.send("/search", words="%_\\")


def test_search_finds_by_meaning_even_during_a_pause(anna, visitor):
    anna.talk("I play the oboe.")
    anna.set(paused=True)
    assert "oboe" in visitor.send("/search", words="musical instrument")
