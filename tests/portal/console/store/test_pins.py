from datetime import UTC, date, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.errors import Refused
from memory.models import PinnedMemory
from portal.console.pins.files import read_pin_file, read_pins
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.files import workbook
from tests.support.forms import fields_of

TABLE = 'memory,key,hidden,expires_at\n"Reads slowly, aloud",level,no,2099-03-31\nLikes the café,,yes,\n'
IN_TABLE = [
    ("Reads slowly, aloud", "level", False, datetime.fromisoformat("2099-03-31 23:59:59")),
    ("Likes the café", "", True, None),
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
    cost = developer.get("/pins").context["cost"].total
    anna.pin("Gamma", expires_at="2020-01-01T00:00:00Z")
    for _ in range(2):
        developer.do(f"/pins/{second}/move", direction="up")
    assert "- Beta\n- Alpha" in anna.text()
    assert developer.get("/pins").context["cost"].total == cost > 0


def test_two_people_editing_one_pin_get_a_conflict_and_lose_nothing(anna, developer):
    pin_id = anna.pin("Grade 3")["memory_id"]
    ok(anna.api.patch(f"{anna.url}/pinned/{pin_id}", {"memory": "Grade 4"}))
    refused = developer.post(f"/pins/{pin_id}/edit", text="Grade 5", version=1)
    assert all(words in words_of(refused) for words in ("Someone else changed", "Grade 4", "Grade 5"))
    assert texts() == ["Grade 4"]
    developer.do(f"/pins/{pin_id}/edit", text="Grade 5", version=refused.context["form"]["version"].value())
    assert texts() == ["Grade 5"]


def test_an_edit_keeps_what_someone_else_changed_meanwhile(anna, developer):
    pin_id = anna.pin("Grade 3")["memory_id"]
    form = fields_of(developer.get(f"/pins/{pin_id}/edit")) | {"text": "Grade 4"}
    ok(anna.api.patch(f"{anna.url}/pinned/{pin_id}", {"hidden": True, "expires_at": "2099-01-31T23:59:59Z"}))
    refused = developer.post(f"/pins/{pin_id}/edit", **form)
    assert "Hidden from the person Until 31 Jan 2099" in words_of(refused)
    developer.do(f"/pins/{pin_id}/edit", **fields_of(refused))
    pin = PinnedMemory.objects.get()
    assert (pin.text, pin.hidden, pin.expires_at.isoformat()) == (
        "Grade 4",
        True,
        "2099-01-31T23:59:59+00:00",
    )


def test_an_expiry_in_the_past_and_a_second_copy_are_refused_but_an_expired_pin_can_be_edited(
    anna, developer
):
    assert "in the past" in words_of(
        developer.post("/pins/new", text="Is shy", expires_at="2020-01-01T09:00")
    )
    anna.pin("Likes tea.")
    assert "pinned already" in words_of(developer.post("/pins/new", text="likes  tea"))
    path = f"/pins/{anna.pin('Grade 3', expires_at='2020-01-01T09:00:30Z')['memory_id']}/edit"
    form = fields_of(developer.get(path))
    assert "in the past" in words_of(developer.post(path, **form | {"expires_at": "2021-01-01T09:00"}))
    developer.do(path, **form | {"text": "Grade 2"})
    assert texts() == ["Likes tea.", "Grade 2"]


def test_many_pins_say_which_are_repeats_or_expired_and_leave_those_out(anna, developer):
    anna.pin("Likes tea")
    pasted = "memory,expires\nLikes tea,\nIs shy,\nis shy.,\nHas a cold,2020-01-01\nIs tall,"
    check = developer.post("/pins/many", pasted=pasted)
    for notice in ("Already pinned", "Line 4 is left out. It repeats line 3.", "expiry is in the past"):
        assert notice in words_of(check)
    assert "2 will be saved" in words_of(check)
    for _ in range(2):
        developer.do("/pins/many", **fields_of(check), leave_out="4")
    assert texts() == ["Likes tea", "Is shy"]


@pytest.mark.parametrize(
    "pasted", ["memory,key\nGrade 4,level", "memory,key,hidden,expires\nGrade 4,level,,"]
)
def test_many_pins_leave_a_pin_hidden_and_expiring_unless_they_say_otherwise(anna, developer, pasted):
    anna.pin("Grade 3", key="level", hidden=True, expires_at="2099-01-31T09:00:00Z")
    check = developer.post("/pins/many", pasted=pasted)
    assert "Hidden from the person Until 31 Jan 2099" in words_of(check)
    developer.do("/pins/many", **fields_of(check))
    pin = PinnedMemory.objects.get()
    assert (pin.text, pin.hidden, pin.expires_at.year) == ("Grade 4", True, 2099)
    check = developer.post("/pins/many", pasted="memory,hidden,expires\nGrade 4,FALSCH,never")
    developer.do("/pins/many", **fields_of(check))
    assert PinnedMemory.objects.values_list("hidden", "expires_at").get() == (False, None)


def test_many_pins_ask_for_the_order_of_dates_and_last_through_the_persons_day(anna, developer):
    ok(anna.api.put("/v2/participants", {"timezone": "America/Chicago"}, participant_tag="anna"))
    pasted = "memory;hidden;expires\nOffer the discount;WAHR;4/5/2099"
    asked = developer.post("/pins/many", pasted=pasted)
    assert "day or the month first" in asked.context["form"].errors["date_order"][0]
    developer.do(
        "/pins/many", **fields_of(developer.post("/pins/many", pasted=pasted, date_order="month-first"))
    )
    assert PinnedMemory.objects.get().hidden
    assert "discount" in anna.text("2099-04-05T23:30:00")
    assert "discount" not in anna.text("2099-04-06T00:00:00")


def test_pins_that_outweigh_the_budget_bring_a_warning_before_and_after(anna, developer):
    anna.pin("Likes tea")
    assert "more than the usual budget" not in developer.read("/pins")
    check = developer.post("/pins/many", pasted="\n".join(f"{n} {'word ' * 390}" for n in range(5)))
    assert "more than the usual budget" in words_of(check)
    developer.do("/pins/many", **fields_of(check))
    page = developer.get("/pins")
    assert "more than the usual budget" in words_of(page)
    assert page.context["cost"].total == pytest.approx(anna.context()["tokens"], rel=0.1)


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
    assert PinnedMemory.objects.get(key="level").expires_at == datetime(2099, 3, 31, 23, 59, 59, tzinfo=UTC)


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
    pins = read_pin_file(content, "Pins.CSV").pins
    assert [(pin.text, pin.key, pin.hidden, pin.expires_at) for pin in pins] == IN_TABLE


def test_a_workbook_is_read_as_its_table():
    rows = [["Reads slowly, aloud", "level", False, date(2099, 3, 31)], ["Likes the café", None, True]]
    pins = read_pin_file(workbook([["Memory", "Key", "Hidden", "Expires"], *rows]), "pins.xlsx").pins
    assert [(pin.text, pin.key, pin.hidden, pin.expires_at) for pin in pins] == IN_TABLE


def test_one_expiry_settles_whether_the_others_have_the_day_first():
    pins = read_pins("memory,expires\nLikes\u00a0tea,02/06/2099\nIs shy,31/03/2099").pins
    assert (pins[0].text, pins[0].expires_at.month) == ("Likes tea", 6)


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("Note, she is shy\nTea, no milk", ["Note, she is shy", "Tea, no milk"]),
        ("Memory\nLikes tea\nIs shy", ["Likes tea", "Is shy"]),
        ("Notes:\n- Likes tea\n- Is shy", ["Likes tea", "Is shy"]),
        ("Note\tAdded by\nLikes tea\tThe office", ["Likes tea"]),
        ("- Likes tea\n\n- Is shy\n", ["Likes tea", "Is shy"]),
        ("1. FC Example is her club\nIs shy", ["1. FC Example is her club", "Is shy"]),
        ('"Bo is her name\n[VIP] customer', ['"Bo is her name', "[VIP] customer"]),
        ('{"pinned_memories": ["Likes tea", {"memory": "Is shy"}]}', ["Likes tea", "Is shy"]),
    ],
)
def test_pasted_lines_stay_whole(pasted, expected):
    assert [pin.text for pin in read_pins(pasted).pins] == expected


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"memory,expires\nTea,01/02/2099", "a.csv", "line 2 could have the day or the month first"),
        (b"memory,hidden\nTea,maybe", "a.csv", "Line 2: “hidden” must be"),
        (b"memory,key\nTea, no milk,drink", "a.csv", "Line 2: It has more cells"),
        (b'memory,key\n"Tea,a\nShy,b', "a.csv", "row at line 2 is not closed"),
        (b"student,note\nanna,Shy\nben,Loud", "a.csv", "several people"),
        (b"Name;Notes\nanna;Shy\nben;Loud", "a.txt", "several people"),
        (b"First name,Last name,Notes\nBo,Ash,Shy\nBo,Elm,Loud", "a.csv", "several people"),
        (b"what,who\nTea,Bo", "a.csv", "Name the column"),
        (b"memory,key\n", "a.csv", "no pin"),
        (b'["Tea", {"what": 7}]', "a.json", "Pin 2: It has no text"),
        (b"[" * 100_000, "a.json", "not valid JSON"),
        (b"Tea\n" + b"x" * 2001, "a.txt", "Line 2: Its text is past the limit of 2,000"),
        (b"PK\x03\x04" + bytes(range(256)) * 4, "a.xlsx", "not a text file"),
        (b"x" * (2**20 + 1), "a.txt", "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_for_certain_names_the_cause(content, name, cause):
    with pytest.raises(Refused, match=cause):
        read_pin_file(content, name).check_people(most=1)
