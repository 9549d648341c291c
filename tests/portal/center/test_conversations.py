from portal.center import conversations


def test_a_conversation_marks_what_was_learned_and_what_was_corrected(anna, visitor):
    anna.talk("I play the viola.", "P: Lovely.", "I live in Leeds.")
    anna.correct("viola", "Plays the violin", "wrong")
    (said,) = visitor.conversations()
    pieces = [piece for each in visitor.get(said).context["transcript"] for piece in each.pieces]
    kinds = {word: kind for word in ("viola", "Lovely", "Leeds") for kind, text in pieces if word in text}
    assert kinds == {"viola": "struck", "Lovely": "", "Leeds": "cited"}


def test_what_was_delivered_to_the_pal_has_stubs_and_no_hidden_pin(anna, visitor):
    anna.talk("I collect teapots.", "I live in Leeds.")
    anna.pin("On the family plan.")
    anna.pin("Pays late.", hidden=True)
    anna.start()
    anna.forget("teapots")
    page = visitor.read(visitor.conversations()[0])
    shown = ("Leeds", "On the family plan.", "has since been forgotten", "1 note that is hidden from you")
    assert all(words in page for words in shown)
    assert "teapot" not in page
    assert "Pays late" not in page


def test_what_others_gave_to_a_group_is_only_counted(acme, anna, visitor):
    acme.person("ben").talk("Our class finished the volcano project.", group_tags=["choir"])
    assert "volcano" in anna.start(group_tags=["choir"]).context
    page = visitor.read(visitor.conversations()[0])
    assert "about a group that you are in" in page
    assert "volcano" not in page


def test_a_conversation_that_is_not_yet_processed_says_so(anna, visitor):
    anna.start("My recital is on Friday.", ended=True)
    assert "yet to read through 1 conversation" in visitor.read()
    assert "Still being read" in visitor.read("/conversations")
    assert "My recital is on Friday." in visitor.read(visitor.conversations()[0])


def test_deleting_a_conversation_takes_what_came_from_it_alone(anna, visitor):
    anna.talk("I live in Leeds.")
    call = anna.talk("I collect teapots.")
    path = f"{visitor.conversations()[0]}/delete"
    assert "teapots" in visitor.read(path)
    assert "Forgotten: 1 conversation, 1 memory" in visitor.send(path)
    assert "teapots" not in anna.text()
    assert "Leeds" in anna.text()
    assert call.status == "deleted"


def test_a_link_to_late_words_leads_to_their_page(anna, visitor, monkeypatch):
    monkeypatch.setattr(conversations, "TURNS_A_PAGE", 2)
    anna.start("one", "P: two", "three", "P: four", "five")
    (path,) = visitor.conversations()
    assert visitor.get(f"{path}?turn=4").url.endswith("?page=3#turn-4")
    for asked in ("1", "99", "x", "9" * 30):
        assert visitor.get(f"{path}?turn={asked}").status_code == 200
