from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.errors import Refused
from memory.models import PinnedMemory
from portal.console.store.pin_files import NewPin, read_pin_file, read_pins
from tests.support.api import ok
from tests.support.console import words_of

TABLE = 'memory,key,hidden,expires_at\n"Reads slowly, aloud",level,no,2099-03-31\nLikes the café,,yes,\n'
IN_TABLE = [
    NewPin("Reads slowly, aloud", "level", False, datetime(2099, 3, 31, tzinfo=UTC)),
    NewPin("Likes the café", hidden=True),
]


def texts():
    return [pin.text for pin in PinnedMemory.objects.all()]


def test_a_pin_is_added_hidden_shown_and_deleted(anna, developer):
    developer.client.cookies["zone"] = "Europe/Oslo"
    developer.do("/pins/new", text="First line\r\nsecond", hidden="on", expires_at="2099-01-31T09:00")
    pin = PinnedMemory.objects.get()
    assert (pin.text, pin.hidden) == ("First line\nsecond", True)
    assert pin.expires_at == datetime(2099, 1, 31, 8, tzinfo=UTC)
    assert 'value="2099-01-31T09:00"' in developer.get(f"/pins/{pin.id}/edit").text
    developer.do(f"/pins/{pin.id}/hide", hidden="false")
    assert not PinnedMemory.objects.get().hidden
    developer.do(f"/pins/{pin.id}/delete")
    assert texts() == []


def test_the_order_is_the_contexts_and_an_expired_pin_costs_nothing(anna, developer):
    anna.pin("Alpha")
    second = anna.pin("Beta")["memory_id"]
    cost = developer.get("/pins").context["tokens"]
    anna.pin("Gamma", expires_at="2020-01-01T00:00:00Z")
    for _ in range(2):
        developer.do(f"/pins/{second}/move", direction="up")
    assert "- Beta\n- Alpha" in anna.text()
    assert developer.get("/pins").context["tokens"] == cost > 0


def test_two_people_editing_one_pin_get_a_conflict_and_lose_nothing(anna, developer):
    pin_id = anna.pin("Grade 3")["memory_id"]
    ok(anna.api.patch(f"{anna.url}/pinned/{pin_id}", {"memory": "Grade 4"}))
    refused = developer.post(f"/pins/{pin_id}/edit", text="Grade 5", version=1)
    assert all(words in words_of(refused) for words in ("Someone else changed", "Grade 4", "Grade 5"))
    assert texts() == ["Grade 4"]
    developer.do(f"/pins/{pin_id}/edit", text="Grade 5", version=refused.context["form"]["version"].value())
    assert texts() == ["Grade 5"]


def test_the_persons_note_cannot_be_edited_or_hidden(anna, developer):
    note = PinnedMemory.objects.create(store_id=anna.id, text="Call me Zinnia", author="person")
    assert "The person's notes" in developer.read("/pins")
    assert developer.post(f"/pins/{note.id}/edit", text="Changed", version=1).status_code == 403
    assert developer.post(f"/pins/{note.id}/hide", hidden="true").status_code == 403


def test_many_pins_are_shown_first_and_saved_as_shown(anna, developer):
    anna.pin("Old level", key="level")
    file = SimpleUploadedFile("pins.csv", TABLE.encode())
    check = developer.post("/pins/many", pasted="The password is hunter2secret", file=file)
    assert "Replaces the pin with this key" in words_of(check)
    assert "hunter2secret" not in check.text
    assert texts() == ["Old level"]
    developer.do("/pins/many", pasted=check.context["as_json"], confirmed="true")
    assert texts() == ["Reads slowly, aloud", "The password is [secret]", "Likes the café"]
    assert PinnedMemory.objects.get(key="level").expires_at == IN_TABLE[0].expires_at


def test_too_many_pins_save_none_and_keep_what_was_pasted(anna, developer):
    anna.pin("Already here")
    pasted = "\n".join(f"Pin number {number}" for number in range(50))
    refused = words_of(developer.post("/pins/many", pasted=pasted, confirmed="true"))
    assert "50 new pins, and the store has room for 49" in refused
    assert "Pin number 49" in refused
    assert texts() == ["Already here"]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r\n").encode("utf-16"),
        f"Pins\n\n{TABLE},,,\n".encode(),
        TABLE.replace("expires_at", "Expiry date").replace("2099-03-31", "3/31/2099").encode(),
        f"```csv\n{TABLE}```".encode(),
        "Hidden;Text;Expires;Key\n0;Reads slowly, aloud;31.03.2099;level\nTRUE;Likes the café;;".encode(),
    ],
)
def test_a_table_is_read_however_a_spreadsheet_saved_it(content):
    assert read_pin_file(content, "Pins.CSV") == IN_TABLE


def test_one_expiry_settles_whether_the_others_have_the_day_first():
    pins = read_pins("memory,expires\nLikes\u00a0tea,02/06/2099\nIs shy,31/03/2099")
    assert (pins[0].memory, pins[0].expires_at.month) == ("Likes tea", 6)


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("Note, she is shy\nTea, no milk", ["Note, she is shy", "Tea, no milk"]),
        ("- Likes tea\n\n- Is shy\n", ["Likes tea", "Is shy"]),
        ("1. FC Example is her club\nIs shy", ["1. FC Example is her club", "Is shy"]),
        ('"Bo is her name\n[VIP] customer', ['"Bo is her name', "[VIP] customer"]),
        ('{"pinned_memories": ["Likes tea", {"memory": "Is shy"}]}', ["Likes tea", "Is shy"]),
    ],
)
def test_pasted_lines_stay_whole(pasted, expected):
    assert [pin.memory for pin in read_pins(pasted)] == expected


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"memory,expires\nTea,01/02/2099", "a.csv", "Line 2: write the expiry as year, month and day"),
        (b"memory,hidden\nTea,maybe", "a.csv", "Line 2: “hidden” must be"),
        (b"memory,key\nTea, no milk,drink", "a.csv", "Line 2 has more cells"),
        (b'memory,key\n"Tea,a\nShy,b', "a.csv", "Line 2 is too long, or its quotes"),
        (b"memory,key\nTea,a\nShy,a", "a.csv", "Line 3: an earlier pin has the same key"),
        (b"student,note\nanna,Shy\nben,Loud", "a.csv", "several people"),
        (b"Name;Notes\nanna;Shy\nben;Loud", "a.txt", "several people"),
        (b"what,who\nTea,Bo", "a.csv", "Name the column"),
        (b"memory,key\n", "a.csv", "no pin"),
        (b'["Tea", 7]', "a.json", "Pin 2: it has no text"),
        (b"[" * 100_000, "a.json", "not valid JSON"),
        (b"Tea\n" + b"x" * 2001, "a.txt", "Line 2: a pin holds at most 2,000"),
        (b"PK\x03\x04" + bytes(range(256)) * 4, "a.xlsx", "not a text file"),
        (b"x" * (2**20 + 1), "a.txt", "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_for_certain_names_the_cause(content, name, cause):
    with pytest.raises(Refused, match=cause):
        read_pin_file(content, name)
