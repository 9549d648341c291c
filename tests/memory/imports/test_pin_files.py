"""Tables of pins for many people, as CSV and as workbooks."""

import io
import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import load_workbook

from memory.errors import Refused
from memory.imports.formats.entries import Findings, Problem
from memory.models import PinnedMemory, Store
from tests.support.api import ok
from tests.support.files import Importer, read, said, workbook, zipped

HEADER = ["participant_tag", "memory", "hidden", "expires_at"]


@pytest.fixture
def importfile(acme, tmp_path):
    return Importer(tmp_path)


def tags(content, **options):
    return [getattr(entry, "tag", None) for entry in read(content, **options)]


def outcomes(output):
    return re.findall(r"^line \d+: (?:skipped|failed).*|^.* of pins: .*", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("First name,Last name,Notes\nBo,Ash,Shy\nBo,Elm,Loud\nBo,Ash,Tall", ["Bo Ash", "Bo Elm", "Bo Ash"]),
        ("Nachname;Vorname;Notiz\nAsh;Bo;Shy\nElm;Bo;Loud", ["Bo Ash", "Bo Elm"]),
        ("Name,Surname,Notes\nBo Ash,Ash,Shy\nBo,Elm,Loud\nAli,Ali,Tall", ["Bo Ash", "Bo Elm", "Ali Ali"]),
        ("Student ID,First name,Class,Notes\ns1,Bo,3a,Shy\ns2,Bo,3a,Loud\ns1,Bo,4a,Tall", ["s1", "s2", "s1"]),
        ("Name,Date,Subject,Notes\nBo,2026-03-02,Art,Shy\nBo,2026-03-03,Maths,Loud", ["Bo", "Bo"]),
        ("First name,Email,Notes\nBo,bo@a.example,Shy\nBo,BO@a.example,Loud", ["Bo", "Bo"]),
        ("student_id,note\n#N/A,Shy\n1.23457E+11,Loud\n?,Tall\nNat,Kind", [None, None, None, "Nat"]),
    ],
)
def test_each_row_goes_to_the_person_whom_all_its_columns_name(content, expected):
    assert tags(content) == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("First name,Notes\nBo,Shy\nBo,Loud", {}, "line 2 and line 3 have the same first name"),
        ("Name,Class,Notes\nBo,3a,Shy\nBo,,Tall\nBo,3b,Loud", {}, "line 2 and line 4 .* differ in column 2"),
        ("ID,Name,Notes\n1,Bo Ash,Shy\n2,Bo Ash,Loud", {}, "differ in column 1"),
        ("First name,Surname,Email,Notes\nBo,Ash,a@a.example,Shy\nBo,Ash,b@a.example,Loud", {}, "column 3"),
        ("Student,Surname,Notes\nBo,Ash,Shy\nBo,Elm,Loud", {}, "differ in column 2"),
        ("participant_tag,Name,Notes\ns1,Bo,Shy\ns1,Cy,Loud", {}, "same tag but differ in column 2"),
        ("Child,Notes,Hidden\nBo,Shy,\nCy,Loud,", {"participant": "Bo"}, "would go to one person"),
    ],
)
def test_rows_that_may_be_two_peoples_bring_a_question(content, options, cause):
    with pytest.raises(Refused, match=cause) as asked:
        read(content, **options)
    assert asked.value.field == "columns"


def test_the_question_is_answered_by_saying_what_a_column_holds():
    classes = "Name,Class,Notes\nBo,3a,Shy\nBo,3b,Loud"
    assert tags(classes, columns=(("lastname", "Class"),)) == ["Bo 3a", "Bo 3b"]
    assert tags(classes, columns=(("none", "Class"),)) == ["Bo", "Bo"]
    assert tags("First name,Notes\nBo,Shy\nBo,Loud", columns=(("tag", "1"),)) == ["Bo", "Bo"]


@pytest.mark.parametrize(
    "content",
    [
        "student,note,key\nanna,Grade 4,level",
        "student,note,key,hidden,expires\nanna,Grade 4,level, ,",
        "student,note,hidden\nanna,grade 3.,",
        "student,note,key\nanna,Grade 3,another",
    ],
)
def test_what_a_file_leaves_blank_uncovers_no_pin_and_the_preview_shows_that(anna, importfile, content):
    pin = anna.pin("Grade 3", key="level", hidden=True, expires_at="2099-01-31T09:00:00Z")
    assert "Hidden from the person." in importfile(content, "--preview")
    importfile(content)
    assert not PinnedMemory.objects.filter(hidden=False)
    assert PinnedMemory.objects.get(id=pin["memory_id"]).expires_at.year == 2099


def test_an_expiry_lasts_through_the_persons_day(acme, anna, importfile):
    ok(acme.put("/v2/participants", {"timezone": "America/Chicago"}, participant_tag="anna"))
    content = "student,note,visible,expires\nanna,Offer the discount,FALSCH,12/25/2099"
    assert "Hidden from the person. Expires 25 December 2099, 23:59 CST." in importfile(content, "--preview")
    importfile(content)
    assert "discount" in anna.text("2099-12-25T23:30:00")
    assert "discount" not in anna.text("2099-12-26T00:00:00")


def test_the_preview_equals_the_report_and_a_repeat_changes_nothing(anna, importfile):
    PinnedMemory.objects.bulk_create(PinnedMemory(store_id=anna.id, text=f"Held {n}") for n in range(47))
    content = "student,note,key,expires\n" + "".join(f"anna,Note {n},,\n" for n in range(5))
    content += "ben,Is shy,,\nben,is shy,,\nben,Grade A+,,\nben,Grade A-,,\nben,Level 1,k,\nben,Level 2,k,\n"
    content += "cleo,Has a cold,,2020-01-01\n"
    preview = outcomes(importfile(content, "--preview", fails=True))
    assert preview == outcomes(importfile(content, fails=True))
    assert preview[-1].endswith(": 7 imported, 3 skipped, 2 failed.")
    bens = PinnedMemory.objects.filter(store__participant__tag="ben").values_list("text", flat=True)
    assert list(bens) == ["Is shy", "Grade A+", "Grade A-", "Level 2"]
    assert not Store.objects.filter(participant__tag="cleo")
    assert outcomes(importfile(content, fails=True))[-1].endswith(": 7 unchanged, 3 skipped, 2 failed.")


def test_a_workbook_gives_what_its_cells_show_and_names_its_rows():
    rows = [
        ["Class notes"],
        [],
        HEADER,
        [7, "Shy,\nbut kind", True, date(2099, 3, 31)],
        [],
        [1001.0, "Loud", "maybe"],
    ]
    book, packed = load_workbook(io.BytesIO(workbook(rows))), io.BytesIO()
    book.active["A4"].number_format = "000"
    book.save(packed)
    pin, problem = read(packed.getvalue())
    assert (pin.tag, pin.text, pin.hidden) == ("007", "Shy,\nbut kind", True)
    assert pin.expires_at == datetime.fromisoformat("2099-03-31 23:59:59")
    assert (type(problem), problem.place.number) == (Problem, 6)


def test_a_workbook_can_hold_messages_too():
    (talk,) = read(workbook([["role", "content"], ["user", "I keep bees."]]), participant="anna")
    assert said(talk) == [("user", "I keep bees.")]


def test_a_workbook_with_several_tables_asks_which_and_one_with_a_cover_sheet_does_not():
    first, second, findings = [HEADER, ["anna", "Shy"]], [HEADER, ["ben", "Loud"]], Findings()
    with pytest.raises(Refused, match="2 sheets") as asked:
        read(workbook(first, second))
    assert asked.value.field == "sheet"
    assert (
        tags(workbook(first, second), sheet="class 2") == tags(workbook(first, second), sheet="2") == ["ben"]
    )
    assert [pin.tag for pin in read(workbook([["Read me first"]], [], second), findings)] == ["ben"]
    assert "Only sheet 3 of the workbook is read." in findings.notes


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (lambda xml: xml[:-30], "damaged"),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml, "damaged"),
        (lambda xml: xml + b" " * 11 * 2**20, "at most 10 MB"),
    ],
    ids=["cut short", "entities", "huge"],
)
def test_a_workbook_that_cannot_be_read_names_the_cause(sheet, cause):
    with zipfile.ZipFile(io.BytesIO(workbook([HEADER, ["anna", "Shy"]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    path = "xl/worksheets/sheet1.xml"
    with pytest.raises(Refused, match=cause):
        read(zipped(parts | {path: sheet(parts[path])}))
