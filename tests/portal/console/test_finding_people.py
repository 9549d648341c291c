"""One search, behind the list of people, the store list and the audit log."""

import unicodedata

import pytest

from memory.access.actors import SYSTEM
from memory.actions.pals import describe_participant
from memory.actions.stores import ensure_store
from tests.support.console import words_of
from tests.support.members import add_member, client_for, count_queries

AS_A_BROWSER = {"Accept": "text/html"}
PEOPLE = {
    "u-1": ("José García Márquez", "gabo@correo.example"),
    "u-2": ("Mary Jane Watson-Parker", "MJ+Bugle@daily.example"),
    "u-3": ("Siobhán O’Brien", ""),
    "u-4": ("Łukasz Søren Straße", ""),
    "u-5": ("Nguyễn Thị Đào", ""),
    "u-6": ("Фёдор Волков", ""),
    "u-7": ("王小明", ""),
    "u-8": ("Νίκος Παππάς", ""),
    "u-9": (unicodedata.normalize("NFD", "Zoë Işık"), ""),
    "crm:Müller_0042": ("", ""),
}
SEARCHES = {
    "u-1": [
        "jose",
        "García",
        "GARCIA",
        "arque",
        "marquez jose",
        "García, José",
        "gabo@correo.example",
        "@corr",
    ],
    "u-2": ["Watson", "jane", "watson parker", "mj+bugle@", " mary  jane "],
    "u-3": ["siobhan", "o'brien", "obrien"],
    "u-4": ["lukasz", "soren", "strasse"],
    "u-5": ["nguyen", "dao", unicodedata.normalize("NFD", "Thị")],
    "u-6": ["федор", "ОЛКОВ"],
    "u-7": ["小明"],
    "u-8": ["ΝΙΚΟΣ", "παππας"],
    "u-9": ["zoe", "Zoë", "isik"],
    "crm:Müller_0042": ["muller", "r_00", "42"],
}


@pytest.fixture
def developer(acme):
    return client_for(add_member(acme.account, "developer"))


def add_people(api, people):
    api.pal("guide")
    for tag, (name, email) in people.items():
        describe_participant(api.account, tag, name=name, email=email, actor=SYSTEM)
        ensure_store(api.account.pals.get(), tag=tag, actor=SYSTEM)


def people_found(client, words, page=1):
    return [
        person.tag for person in client.post(f"/console/people?page={page}", {"q": words}).context["page"]
    ]


def tags_in(store_list):
    return [store.group_tag or store.participant.tag for store, *_counts in store_list.context["rows"]]


def test_a_person_is_found_by_any_part_of_their_name_address_or_tag(acme, rival, developer):
    add_people(acme, PEOPLE)
    add_people(rival, {"theirs": PEOPLE["u-1"]})
    for tag, searches in SEARCHES.items():
        for words in searches:
            assert people_found(developer, words) == [tag], words
            assert tags_in(developer.post("/console/stores", {"q": words})) == [tag], words
    for words in ("%", "％", "u_1", "\\", "'", ",", "\u0301", "jose watson"):
        assert people_found(developer, words) == [], words


def test_a_group_is_found_by_any_part_of_its_tag(acme, developer):
    acme.group("Classe élémentaire 3")
    assert tags_in(developer.post("/console/stores", {"q": "ementaire"})) == ["Classe élémentaire 3"]


def test_a_changed_name_is_found_at_once_and_the_old_one_no_longer(acme, developer):
    add_people(acme, {"u-1": ("Ines Prado", "")})
    acme.put("/v2/participants", {"name": "Ines Valdés"}, participant_tag="u-1")
    assert (people_found(developer, "valdes"), people_found(developer, "prado")) == (["u-1"], [])


def test_a_former_tag_finds_the_merged_person_and_is_not_listed_itself(acme, developer):
    add_people(acme, {"u-1": ("Ines Prado", "")})
    acme.account.participants.create(tag="guest-77", merged_into=acme.account.participants.get())
    assert people_found(developer, "guest") == people_found(developer, "") == ["u-1"]
    assert tags_in(developer.post("/console/stores", {"q": "guest-77"})) == ["u-1"]


def test_the_likeliest_come_first_and_pages_miss_nobody(acme, developer):
    others = {f"k-{number}": (f"Kathleen {number}", "") for number in range(30)}
    add_people(acme, others | {"surname": ("Ann Lée", ""), "first": ("Lee Park", ""), "lee": ("", "")})
    found = people_found(developer, "lee") + people_found(developer, "lee", page=2)
    assert found[:3] == ["lee", "first", "surname"]
    assert sorted(found[3:]) == sorted(others)


def test_someone_with_no_store_is_listed_and_an_empty_list_says_why(acme, developer):
    assert "Nobody yet" in words_of(developer.get("/console/people"))
    acme.put("/v2/participants", {"name": "Ines Prado"}, participant_tag="u-1")
    assert "Ines Prado u-1 No PAL" in words_of(developer.get("/console/people"))
    assert "Nobody matches" in words_of(developer.post("/console/people", {"q": "zebedee"}))
    assert "Null characters" in words_of(developer.post("/console/people", {"q": "a\0"}))


def test_a_search_gets_an_address_that_brings_it_back_and_names_nobody(acme, rival, developer):
    add_people(acme, PEOPLE)
    acme.person("jose-too", "tutor")
    asked = {"q": "jose", "pal": "guide"}
    without_script = developer.post("/console/stores", asked, headers=AS_A_BROWSER).url
    with_script = developer.post("/console/stores", asked, headers={"HX-Request": "true"})["HX-Replace-Url"]
    for address in (without_script, with_script):
        assert "jose" not in address
        again = developer.get(address)
        assert tags_in(again) == ["u-1"]
        assert 'value="jose"' in again.text
        assert '<option value="guide" selected>' in again.text
    assert "another account" in client_for(add_member(rival.account)).get(with_script).text
    assert developer.get("/console/stores?search=é").status_code == 400


def test_a_longer_list_of_people_takes_no_more_queries(acme, anna, developer):
    few = count_queries(developer, "/console/people")
    for number in range(5):
        acme.person(f"person-{number}", f"pal-{number}")
    assert count_queries(developer, "/console/people") == few
