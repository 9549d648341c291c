import io
import textwrap

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import (
    BalancedColumns,
    ListFlowable,
    Paragraph,
    Preformatted,
    SimpleDocTemplate,
    Spacer,
    Table,
)

from memory.knowledge.reading import read_blocks
from tests.support.reading import Pdf, blocks, outline, refusal, texts, with_picture

STYLES = getSampleStyleSheet()
RETURNS = (
    "Goods may be sent back within thirty days of the day on which they arrived, as long as they are in "
    "their own box and have not been used. We pay for the postage when the fault is ours, and you pay in "
    "any other case."
)
REPAIRS = (
    "A kettle that stops working in its first two years is mended or replaced without charge, unless it "
    "has been dropped or opened. Repairs take about ten working days, and we lend you another one in the "
    "meantime."
)


def typeset(*flowables, **options):
    SimpleDocTemplate(file := io.BytesIO()).build(list(flowables), **options)
    return file.getvalue()


def paragraph(text, style="BodyText"):
    return Paragraph(text, STYLES[style])


def test_type_sizes_give_the_headings_and_lines_are_joined_into_paragraphs():
    content = typeset(
        paragraph("Handbook", "Heading1"),
        paragraph("Returns", "Heading2"),
        paragraph(RETURNS),
        paragraph(REPAIRS),
        paragraph("<b>Abroad</b>"),
        paragraph("Ask us first."),
        paragraph("Repairs", "Heading2"),
        paragraph(REPAIRS),
    )
    assert outline(content) == [
        ("Handbook", "Returns", RETURNS),
        ("Handbook", "Returns", REPAIRS),
        ("Handbook", "Returns", "Abroad", "Ask us first."),
        ("Handbook", "Repairs", REPAIRS),
    ]


def test_the_outline_gives_headings_that_look_like_any_other_line():
    pdf = Pdf().lines("1 Returns", "", "Within thirty days.", "", "1.1 Abroad", "", "Within sixty days.")
    for key, (title, level) in enumerate([("Returns", 0), ("Abroad", 1)]):
        pdf.bookmarkPage(str(key))
        pdf.addOutlineEntry(title, str(key), level)
    pdf.turn().lines("Repairs are free.").bookmarkPage("last")
    pdf.addOutlineEntry("Guarantee", "last", 0)
    assert outline(pdf.bytes()) == [
        ("1 Returns", "Within thirty days."),
        ("1 Returns", "1.1 Abroad", "Within sixty days."),
        ("Guarantee", "Repairs are free."),
    ]


def test_a_hyphen_at_a_lines_end_stays_only_if_it_belongs_to_the_word():
    pdf = Pdf().lines(
        "Every customer of ours has a right to compen-",
        "sation under the rules of the long and well-",
        "known scheme, as is set out at https://example.",
        "com/terms for everybody, in both the pre-",
        "and post-sale periods.",
    )
    assert texts(pdf.bytes()) == [
        "Every customer of ours has a right to compensation under the rules of the long and well-known "
        "scheme, as is set out at https://example.com/terms for everybody, in both the pre- and post-sale "
        "periods."
    ]


def test_a_sentence_runs_over_a_footnote_to_the_next_page_and_the_rest_is_cited_there():
    lines = textwrap.wrap(RETURNS, 60)
    pdf = Pdf().lines(*lines[:2], y=200).lines("1 Sundays count.", y=160, size=7).turn().lines(*lines[2:])
    first, second = RETURNS.split(". ")
    assert [(block.page, block.text) for block in blocks(pdf.bytes())] == [
        (1, f"{first}."),
        (2, second),
        (1, "1 Sundays count."),
    ]


def test_two_columns_are_read_one_after_the_other_between_wide_text():
    columns = BalancedColumns([paragraph(RETURNS), paragraph(REPAIRS)] * 2, nCols=2)
    content = typeset(
        paragraph("Terms", "Title"), paragraph(REPAIRS), Spacer(1, 12), columns, paragraph(RETURNS)
    )
    assert texts(content) == [REPAIRS, RETURNS, REPAIRS, RETURNS, REPAIRS, RETURNS]


def test_columns_that_are_written_across_the_page_are_not_taken_for_a_table():
    pdf = Pdf()
    for at, (left, right) in enumerate(
        zip(*(textwrap.wrap(text, 48) for text in (RETURNS, REPAIRS)), strict=True)
    ):
        pdf.lines(left, y=700 - 12 * at).lines(right, x=320, y=700 - 12 * at)
    assert texts(pdf.bytes()) == [RETURNS, REPAIRS]


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_tables_rows_keep_their_headers_and_their_wrapped_cells(alignment):
    rows = [
        ["Topic", "Rule", "Fee"],
        ["Returns", paragraph(RETURNS), "$0"],
        ["Repairs", paragraph(REPAIRS), ""],
    ]
    table = Table(
        [*rows, ["Gifts", "No", "$15"]], [80, 260, 60], style=[("VALIGN", (0, 0), (-1, -1), alignment)]
    )
    assert texts(typeset(paragraph("Our rules are these."), Spacer(1, 12), table, paragraph(RETURNS))) == [
        "Our rules are these.",
        f"Topic: Returns; Rule: {RETURNS}; Fee: $0",
        f"Topic: Repairs; Rule: {REPAIRS}",
        "Topic: Gifts; Rule: No; Fee: $15",
        RETURNS,
    ]


def test_two_columns_of_prose_in_a_table_stay_rows():
    rows = [["Before", "After"], *[[paragraph(RETURNS), paragraph(REPAIRS)]] * 2]
    assert texts(typeset(Table(rows))) == [f"Before: {RETURNS}; After: {REPAIRS}"] * 2


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_its_headers_on_later_pages(repeated):
    rows = [["Part", "Stock"], *([f"Bolt {size}", size] for size in range(200))]
    read = blocks(typeset(Table(rows, repeatRows=repeated)))
    assert [block.text for block in read] == [f"Part: Bolt {size}; Stock: {size}" for size in range(200)]
    assert read[-1].page > 4


def test_lists_and_code_keep_their_lines():
    code = "if late:\n    refund(order)"
    steps = [paragraph(RETURNS), paragraph("Post it")]
    content = typeset(
        ListFlowable(steps, bulletType="bullet"), Preformatted(code, STYLES["Code"]), paragraph(REPAIRS)
    )
    assert texts(content) == [f"- {RETURNS}", "- Post it", code, REPAIRS]


@pytest.mark.parametrize("pages", [2, 3, 20])
def test_running_heads_and_page_numbers_go_and_text_that_only_resembles_them_stays(pages):
    pdf = Pdf()
    for page in range(1, pages + 1):
        pdf.lines("Kettle Works handbook", y=810, size=8).lines(
            f"Topic {'AB'[page > 2]}", x=480, y=810, size=8
        )
        pdf.lines(f"Rule {page}", y=770, size=16).lines(f"The fee in zone {page} is due on delivery.")
        pdf.lines("Confidential", y=42, size=8).lines(f"Page {page} of {pages}", x=280, y=30, size=8).turn()
    assert [(block.page, block.heading, block.text) for block in blocks(pdf.bytes())] == [
        (page, (f"Rule {page}",), f"The fee in zone {page} is due on delivery.")
        for page in range(1, pages + 1)
    ]


def test_a_table_of_contents_goes_and_a_price_list_stays():
    pdf = Pdf().lines("Contents", size=16, y=770).lines("Drinks ........ 2", "Cakes ......... 2").turn()
    pdf.lines("Tea ........ 2", "Coffee ........ 3", "Cocoa ........ 4")
    assert texts(pdf.bytes()) == ["Tea … 2\nCoffee … 3\nCocoa … 4"]


def test_text_that_nobody_can_see_and_watermarks_are_left_out():
    pdf = (
        Pdf()
        .lines("Refunds take a week.")
        .lines("Too small to see.", y=700, size=0.5)
        .lines("Off the page.", x=900)
    )
    pdf.rect(60, 590, 300, 30, fill=1)
    pdf.setFillGray(1)
    pdf.lines("White on white.", y=650).lines("White on black.", y=600).setFillGray(0)
    pdf.drawString(72, 500, "Invisible.", mode=3)
    pdf.rotate(45)
    assert texts(pdf.lines("DRAFT", x=400, y=100, size=60).bytes()) == [
        "Refunds take a week.",
        "White on black.",
    ]


def test_a_scan_is_read_only_once_text_recognition_has_been_run_on_it():
    scan = refusal(with_picture(Pdf()).bytes())
    assert scan.code == "file_empty"
    assert "OCR" in scan.advice
    recognised = with_picture(Pdf())
    recognised.drawString(72, 700, "Refunds take a week.", mode=3)
    assert texts(recognised.bytes()) == ["Refunds take a week."]


def test_a_page_on_its_side_is_read_like_any_other():
    pdf = Pdf()
    pdf.rotate(90)
    assert texts(pdf.lines(*textwrap.wrap(RETURNS, 70), y=-200).bytes()) == [RETURNS]


def test_a_password_to_open_is_refused_and_an_owners_password_is_no_obstacle():
    def locked(password):
        return (
            Pdf(encrypt=StandardEncryption(password, "owner", canCopy=0))
            .lines("Refunds take a week.")
            .bytes()
        )

    assert texts(locked("")) == ["Refunds take a week."]
    assert "password" in refusal(locked("secret")).advice


def test_blocks_come_while_later_pages_are_still_unread():
    pdf, shares = Pdf(), []
    for page in range(50):
        pdf.lines(f"The fee in zone {page} is due.", y=500).turn()
    reading = read_blocks(io.BytesIO(pdf.bytes()), "", progress=shares.append)
    assert next(reading).page == 1
    assert shares[-1] < 0.1
    assert [block.page for block in reading] == list(range(2, 51))
    assert shares == sorted(shares)
    assert shares[-1] == 1
