"""The center speaks to the person, and says no more and no less than is so."""

from datetime import timedelta

from django.utils.timezone import now

from memory.models import Store
from tests.support.api import Api, ok
from tests.support.center import Visitor, fact_path, words_of


def state(memory, text, kind="moment", **days):
    ok(memory.api.post(f"{memory.url}/timeline", {"kind": kind, "text": text, **days}))


def download(visitor):
    return words_of(visitor.post("/controls/download.html"))


def test_the_person_is_you_on_every_page_and_the_pal_is_told_as_before(anna, visitor):
    anna.talk("I got nine out of ten on my division quiz yesterday!")
    ok(anna.api.post(f"{anna.url}/profile", {"text": "Said they are eleven years old"}))
    anna.start()
    forget = fact_path(anna, "eleven", "forget")
    paths = ["", "/timeline", "/conversations", *visitor.conversations(), forget]
    pages = [*map(visitor.read, paths), visitor.send("/search", words="quiz"), download(visitor)]
    assert not [page for page in pages if "their division" in page or "Said they" in page]
    assert "You said you are eleven years old" in pages[0]
    assert "You got nine out of ten on your division quiz" in pages[1]
    assert "Said they are eleven years old" in anna.text()


def test_about_you_never_says_that_nothing_is_remembered_when_something_is(anna, visitor):
    assert "Nothing is remembered about you" in visitor.read()
    anna.pin("Likes short answers.")
    assert "Nothing has been learned about you" in visitor.read()
    state(anna, "Ran a marathon")
    page = visitor.read()
    assert "You ran a marathon" in page
    assert "Nothing" not in page


def test_an_account_that_nobody_has_named_is_not_called_default(db):
    ben = Api("Default").person("ben")
    ben.pin("Likes short answers.")
    visitor = Visitor(ben)
    pages = [*map(visitor.read, ("", "/notes", "/controls", "/controls/history")), download(visitor)]
    assert not [page for page in pages if "Default" in page or "Memory center" not in page]


def test_the_notes_page_does_not_say_that_notes_are_read_during_a_pause(anna, visitor):
    assert "is given these" in visitor.read("/notes")
    anna.set(paused=True)
    page = visitor.read("/notes")
    assert "is not given your notes" in page
    assert "is given these" not in page


def test_a_month_is_not_shown_as_its_first_day(anna, visitor):
    year = now().year + 1
    state(anna, "Trip to Oslo", "plan", starts_on=f"{year}-05-01", ends_on=f"{year}-05-31")
    for page in (
        visitor.read(),
        visitor.read("/timeline"),
        visitor.send("/search", words="Oslo"),
        download(visitor),
    ):
        assert f"May {year}" in page
        assert "1 May" not in page


def test_the_download_labels_what_repeats(anna, visitor):
    for hobby, days in (("oboe", 100), ("chess", 3), ("golf", 2), ("piano", 1)):
        anna.talk(f"I play {hobby}.", at=(now() - timedelta(days=days)).isoformat())
    page, events = download(visitor), Store.objects.get(id=anna.id).events
    assert page.count("Summary ·") == events.filter(kind="conversation").count() == 4
    assert page.count("In short ·") == events.filter(kind="rollup").count() == 1


def test_struck_words_are_marked_in_the_download_and_in_search(anna, visitor):
    anna.talk("Hello there. I play the viola.")
    anna.correct("viola", "Plays the violin", "wrong")
    for response in (visitor.post("/controls/download.html"), visitor.post("/search", words="viola")):
        before, _, struck = response.text.rpartition("<del>")
        assert "viola" in struck.partition("</del>")[0]
        assert before.rstrip().endswith("Hello there.")
