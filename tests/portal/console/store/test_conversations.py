from memory.models import Turn
from memory.text.spans import Span
from portal.common.conversations import pieces_of
from tests.support.api import work


def test_the_transcript_marks_cited_words_and_strikes_wrong_ones(anna, developer):
    call = anna.talk("Hello there. I live in Leeds.", "I play the viola.", "My password is hunter2secret.")
    anna.correct("viola", "Plays the violin", "wrong")
    page = developer.get(f"/conversations/{call.id}").text
    assert "Hello there. <mark>I live in Leeds" in page
    assert "<del>I play the viola" in page
    assert '<span class="gap">secret</span>' in page


def test_overlapping_spans_keep_every_character_once():
    turn = Turn(text="one two [secret] three four", struck=[[17, 22]])
    pieces = pieces_of(turn, [Span(0, 7), Span(4, 27)])
    assert [(piece.kind, piece.text) for piece in pieces] == [
        ("cited", "one two "),
        ("gap", "[secret]"),
        ("cited", " "),
        ("struck", "three"),
        ("cited", " four"),
    ]


def test_a_turn_that_awaits_the_off_limits_check_is_not_shown(anna, developer, model):
    anna.off_limits("health")
    call = anna.start("I live in Leeds.")
    page = developer.read(f"/conversations/{call.id}")
    assert "Held back" in page
    assert "Leeds" not in page


def test_a_source_leads_to_the_page_that_holds_its_turn(anna, developer):
    call = anna.start("S: Be kind.", *(f"Line {number}" for number in range(1, 103)))
    here = f"{developer.url}/conversations/{call.id}"
    assert developer.get(f"/conversations/{call.id}/turns/100").url == f"{here}#turn-100"
    assert developer.get(f"/conversations/{call.id}/turns/101").url == f"{here}?page=2#turn-101"
    assert 'id="turn-101"' in developer.get(f"/conversations/{call.id}", page=2).text


def test_what_changed_tells_new_from_repeated_and_ended(anna, developer):
    anna.talk("I live in Leeds. I play the oboe.", at="2026-01-05T10:00:00Z")
    call = anna.talk("I live in York. I play the oboe.", at="2026-02-05T10:00:00Z")
    page = developer.read(f"/conversations/{call.id}")
    assert "Learned Lives in York Said again Plays the oboe No longer true Lives in Leeds" in page


def test_a_delivery_shows_a_stub_for_what_has_since_been_forgotten(anna, developer):
    anna.talk("I collect teapots. I live in Leeds.")
    call = anna.start()
    anna.search("teapots")
    anna.forget("teapots")
    for path in (f"/conversations/{call.id}", f"/conversations/{call.id}/deliveries", "/deliveries"):
        page = developer.read(path)
        assert "A fact that has since been forgotten" in page
        assert "Lives in Leeds" in page
        assert "teapot" not in page
    assert len(developer.get("/deliveries").context["rows"]) == 2


def test_a_conversation_is_reprocessed(anna, developer):
    call = anna.talk("I live in Leeds.")
    developer.do(f"/conversations/{call.id}/reprocess")
    assert call.status == "pending"
    work()
    assert anna.fact("Leeds")


def test_deleting_a_conversation_previews_what_rests_on_it_alone(anna, developer):
    anna.talk("I play the oboe.")
    call = anna.talk("I play the oboe. I live in Leeds.")
    going = developer.get(f"/conversations/{call.id}/delete").context["preview"].memories
    assert [item.text for item in going] == ["Lives in Leeds"]
    developer.do(f"/conversations/{call.id}/delete")
    assert [fact["text"] for fact in anna.facts()] == ["Plays the oboe"]
