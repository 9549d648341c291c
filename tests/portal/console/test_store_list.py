import logging

import pytest

from memory.models import Store
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.members import add_member, client_for, count_queries


@pytest.fixture
def developer(acme):
    return client_for(add_member(acme.account, "developer"))


def found(client, q="", page=1, **filters):
    response = client.post(f"/console/stores?page={page}", {"q": q, **filters})
    return [store.group_tag or store.participant.tag for store, *_counts in response.context["rows"]]


def test_a_store_is_found_by_tag_name_or_id(acme, rival, developer):
    anna = acme.person("User-4711")
    ok(acme.put("/v2/participants", {"name": "Åse Marie Berg"}, participant_tag="User-4711"))
    call = anna.start()
    acme.person("ben")
    acme.group("Classroom 1")
    rival.person("user-4712")
    for words in (
        "User-4711",
        "user-4",
        "471",
        "åse m",
        "BERG",
        "erg",
        anna.id,
        anna.id[:8].upper(),
        call.id,
    ):
        assert found(developer, words) == ["User-4711"], words
    assert found(developer, "class") == ["Classroom 1"]
    for words in ("%", "_", "ergo", "\\", "'"):
        assert found(developer, words) == []


def test_the_exact_tag_comes_first_and_pages_miss_nobody(acme, developer):
    tags = [f"ann{number:02}" for number in range(30)]
    for tag in (*tags, "ann"):
        acme.person(tag)
    assert found(developer, "ann") + found(developer, "ann", page=2) == ["ann", *tags]


def test_the_list_is_filtered_by_pal_and_state(acme, developer):
    acme.pal("asks", memory_mode="opt_in")
    acme.pal("silent", memory_mode="off")
    acme.person("on")
    acme.person("paused").set(paused=True)
    acme.person("unasked", "asks")
    acme.person("agreed", "asks").set(consent=True)
    acme.person("off", "silent")
    acme.group("club", "asks")
    assert found(developer, state="on") == ["club", "agreed", "on"]
    assert found(developer, state="paused") == ["paused"]
    assert found(developer, state="no_consent") == ["unasked"]
    assert found(developer, state="memory_off") == ["off"]
    assert found(developer, state="group") == ["club"]
    assert found(developer, "a", pal="asks") == ["agreed"]
    assert found(developer, "a", pal="guide") == []


def test_a_tag_reaches_neither_an_address_nor_the_log(acme, developer, caplog):
    for number in range(26):
        acme.person(f"quillon-{number}")
    with caplog.at_level(logging.DEBUG):
        page = developer.post("/console/stores", {"q": "quillon"}).text
    assert "?page=2" in page
    assert "q=" not in page
    assert "quillon" not in repr([vars(record) for record in caplog.records])


def test_a_bad_search_says_what_is_wrong(developer):
    assert "at most 200 characters" in words_of(developer.post("/console/stores", {"q": "x" * 201}))
    assert "Null characters" in words_of(developer.post("/console/stores", {"q": "a\0"}))
    assert "valid choice" in words_of(developer.get("/console/stores?pal=gone"))


def test_a_store_can_be_made_before_its_first_conversation(acme, developer):
    acme.pal("guide")
    form = {"pal": "guide", "kind": "tag", "tag": "anna"}
    assert developer.post("/console/stores/new", form).url == f"/console/stores/{Store.objects.get().id}/pins"
    assert "exists already" in words_of(developer.post("/console/stores/new", form))


def test_the_lists_take_the_same_queries_however_long(acme, anna, developer):
    urls = ("/console/stores", "/console/pals", "/console/playground")
    few = [count_queries(developer, url) for url in urls]
    for number in range(8):
        acme.person(f"person-{number}", f"pal-{number}").pin("A pin")
        acme.group(f"group-{number}")
    assert [count_queries(developer, url) for url in urls] == few
