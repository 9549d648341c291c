from memory import limits
from memory.models import PinnedMemory


def test_a_note_is_kept_exactly_as_typed_and_reaches_the_pal(anna, visitor):
    visitor.send("/notes", text="  Call me Annie.\r\n  Never  Ann. ")
    note = PinnedMemory.objects.get()
    assert (note.text, note.author) == ("  Call me Annie.\n  Never  Ann. ", "person")
    assert "Call me Annie." in anna.text()


def test_a_note_is_edited_and_deleted_but_not_over_another_edit(anna, visitor):
    visitor.send("/notes", text="Call me Annie.")
    path = f"/notes/{PinnedMemory.objects.get().id}"
    visitor.send(f"{path}/edit", text="Call me Nan.", version=1)
    crossed = visitor.send(f"{path}/edit", text="Call me Anneli.", version=1)
    assert all(words in crossed for words in ("Someone changed this", "Call me Nan.", "Call me Anneli."))
    assert "Call me Nan." in anna.text()
    visitor.send(f"{path}/delete")
    assert "Call me" not in anna.text()


def test_the_developers_notes_are_read_only_and_hidden_ones_are_counted(anna, visitor):
    shown, hidden = anna.pin("On the family plan."), anna.pin("Pays late.", hidden=True)
    page = visitor.read("/notes")
    assert "On the family plan." in page
    assert "1 note is hidden from you" in page
    assert "Pays late" not in page
    for pin in (shown, hidden):
        assert visitor.get(f"/notes/{pin['memory_id']}/edit").status_code == 404
        assert visitor.post(f"/notes/{pin['memory_id']}/delete").status_code == 404


def test_a_note_that_cannot_be_saved_says_why_and_stays_in_the_form(anna, visitor, monkeypatch):
    assert "Write something first" in visitor.send("/notes", text="   ")
    assert "at most 2000 characters" in visitor.send("/notes", text="x" * 2001)
    monkeypatch.setattr(limits, "PINS", 0)
    page = visitor.send("/notes", text="Call me Annie.")
    assert "no room for another note" in page
    assert "Call me Annie." in page
    assert not PinnedMemory.objects.exists()


def test_the_person_is_told_when_a_secret_was_left_out(visitor):
    page = visitor.send("/notes", text="My card is 4111 1111 1111 1111")
    assert "without a part that looked like" in page
    assert "4111 1111" not in page
