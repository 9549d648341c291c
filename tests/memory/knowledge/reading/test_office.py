from datetime import datetime

import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from openpyxl import Workbook
from openpyxl.styles import Font
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from tests.support.reading import blocks, outline, repacked, saved, texts

PLANS = [["Plan", "Seats", "Price"], ["Solo", "1", "$5"], ["Team", "10", "$40"]]
PLAN_ROWS = ["Plan: Solo; Seats: 1; Price: $5", "Plan: Team; Seats: 10; Price: $40"]
BOX = (Inches(1), Inches(2), Inches(6), Inches(2))


def fill(table, rows):
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            table.cell(down, across).text = text
    return table


def word_file(body):
    document = Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    return saved(document)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_word_keeps_headings_lists_and_tables_in_order_and_drops_headers_and_footers():
    document = Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Handbook", 0)
    document.add_heading("Plans", 1)
    fill(document.add_table(3, 3), PLANS)
    document.add_heading("Leaving", 2)
    document.add_paragraph("Write to us", "List Number")
    document.add_paragraph("Wait a week", "List Number")
    document.add_heading("Help", 1)
    document.add_paragraph("By phone", "List Bullet")
    assert outline(saved(document)) == [
        *(("Handbook", "Plans", row) for row in PLAN_ROWS),
        ("Handbook", "Plans", "Leaving", "1. Write to us"),
        ("Handbook", "Plans", "Leaving", "2. Wait a week"),
        ("Handbook", "Help", "- By phone"),
    ]


def test_word_headings_that_were_made_by_hand_count():
    document = Document()
    document.add_paragraph().add_run("Terms").font.size = Pt(20)
    document.add_paragraph().add_run("Returns").bold = True
    document.add_paragraph().add_run("Keep the receipt.").bold = True
    document.add_paragraph("Goods may be sent back within thirty days.")
    assert {block.heading for block in blocks(saved(document))} == {("Terms", "Returns")}
    assert len(blocks(saved(document))) == 2


def test_word_is_read_with_changes_accepted_and_without_hidden_text_or_contents():
    content = word_file(
        f"<w:p>{run('Returns 3')}<w:r><w:instrText>PAGEREF _Toc1</w:instrText></w:r></w:p>"
        f"<w:p>{run('Within ')}<w:del><w:r><w:delText>ten</w:delText></w:r></w:del>"
        f"<w:ins>{run('thirty')}</w:ins>"
        f"{run(' or ninety', '<w:vanish/>')}<w:hyperlink>{run(' days.')}</w:hyperlink></w:p>"
        f"<w:sdt><w:sdtContent><w:p>{run('In a control.')}</w:p></w:sdtContent></w:sdt>"
        f"<w:p><w:r><w:pict><w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent></w:pict></w:r></w:p>"
    )
    assert texts(content) == ["Within thirty days.", "In a control.", "In a box."]


def test_a_footnote_follows_its_paragraph():
    content = word_file(f'<w:p>{run("Thirty days.")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>')
    note = f'<w:footnote w:id="2"><w:p>{run("Sundays count.")}</w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    kind = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    link = b'<Relationship Id="notes" Target="footnotes.xml" Type="%s"/></Relationships>' % kind
    content = repacked(content, "word/footnotes.xml", lambda _: notes)
    content = repacked(
        content, "word/_rels/document.xml.rels", lambda xml: xml.replace(b"</Relationships>", link)
    )
    assert texts(content) == ["Thirty days.", "Sundays count."]


def test_word_has_pages_only_if_word_marked_them():
    turn = "<w:r><w:lastRenderedPageBreak/></w:r>"
    row = f"<w:tr>{f'<w:tc><w:p>{turn}{run(3)}</w:p></w:tc>' * 2}</w:tr>"
    body = f"<w:p>{run(1)}</w:p><w:p>{turn}{run(2)}</w:p><w:tbl>{row}</w:tbl><w:p>{run(3)}</w:p>"
    assert [block.page for block in blocks(word_file(body))] == [1, 2, 3, 3]
    assert {block.page for block in blocks(word_file(body.replace(turn, "")))} == {None}


def test_a_merged_word_cell_belongs_to_each_of_its_rows():
    document = Document()
    table = fill(document.add_table(3, 2), [["Region", "City"], ["North", "Leeds"], ["", "York"]])
    table.cell(1, 0).merge(table.cell(2, 0))
    assert texts(saved(document)) == ["Region: North; City: Leeds", "Region: North; City: York"]


def test_a_word_template_is_read_like_a_document():
    content = word_file(f"<w:p>{run('Thirty days.')}</w:p>")
    template = repacked(
        content, "[Content_Types].xml", lambda xml: xml.replace(b"document.main", b"template.main")
    )
    assert texts(template, "terms.dotx") == ["Thirty days."]


def test_each_shown_slide_is_a_page_under_its_title_with_its_notes():
    deck = Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 1, 5, 6, 5)]
    for slide in slides:
        slide.shapes.add_textbox(0, Inches(7), Inches(4), Inches(0.4)).text = "Kettle Works, confidential"
    slides[0].shapes.title.text, slides[0].placeholders[1].text = "Returns", "Thirty days\nKeep the box"
    slides[0].notes_slide.notes_text_frame.text = "Mention the receipt."
    slides[1].shapes.title.text = "Draft"
    slides[1].element.set("show", "0")
    slides[2].shapes.title.text = "Plans"
    fill(slides[2].shapes.add_table(3, 3, *BOX).table, PLANS)
    slides[3].shapes.add_group_shape().shapes.add_textbox(*BOX).text = "In a group"
    slides[3].shapes.add_textbox(Inches(20), 0, Inches(1), Inches(1)).text = "Off the slide"
    sales = CategoryChartData()
    sales.categories = ["May", "June"]
    sales.add_series("Kettles", [12, 15.5])
    slides[3].shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, sales)
    slides[4].shapes.title.text = "Thank you"
    assert [(block.page, *block.heading, block.text) for block in blocks(saved(deck))] == [
        (1, "Returns", "- Thirty days"),
        (1, "Returns", "- Keep the box"),
        (1, "Returns", "Speaker notes: Mention the receipt."),
        *((3, "Plans", row) for row in PLAN_ROWS),
        (4, "In a group"),
        (4, "Kettles; May: 12; June: 15.5"),
        (5, "Thank you"),
    ]


def test_each_visible_sheet_is_read_under_its_name_without_what_is_hidden():
    book = workbook(["Price list"], [], [*PLANS[0], "Margin"], [*PLANS[1], 0.4], ["Old", 2, "$1"], PLANS[2])
    book.active.title = "Plans"
    book.active.column_dimensions["D"].hidden = book.active.row_dimensions[5].hidden = True
    book.create_sheet("Empty")
    book.create_sheet("Salaries").append(["Anna", 1])
    book["Salaries"].sheet_state = "hidden"
    book.create_sheet("Notes").append(["Prices include tax."])
    assert outline(saved(book)) == [
        ("Plans", "Price list"),
        *(("Plans", row) for row in PLAN_ROWS),
        ("Notes", "Prices include tax."),
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.155, "0.0%", "15.5%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-3, "#,##0.00\\ [$€-407]", "-3.00 €"),
        (9.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$9.50"),
        (7, "000", "007"),
        (0.1 + 0.2, "General", "0.3"),
        (2500000, '0.0,,"M"', "2500000"),
        (5551234567, "000-000-0000", "5551234567"),
        (datetime.fromisoformat("2026-03-02"), "d mmm yy", "2026-03-02"),
        (datetime.fromisoformat("2026-03-02 09:30"), "d mmm yy hh:mm", "2026-03-02 09:30"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(value, number_format, shown):
    book = workbook(["Item", "Value"], ["Tea", value])
    book.active["B2"].number_format = number_format
    assert texts(saved(book)) == [f"Item: Tea; Value: {shown}"]


def test_a_sheet_can_have_headers_in_two_rows_merged_cells_and_a_second_table():
    book = workbook(
        ["Region", "Sales"],
        [None, "May", "June"],
        ["North", 1, 2],
        [None, 3, 4],
        [],
        ["Staff"],
        ["Name", "Desk"],
        ["Anna", 7],
    )
    for cells in ("A1:A2", "B1:C1", "A3:A4"):
        book.active.merge_cells(cells)
    book.active["A1"].font = book.active["B1"].font = Font(bold=True)
    assert texts(saved(book)) == [
        "Region: North; Sales May: 1; Sales June: 2",
        "Region: North; Sales May: 3; Sales June: 4",
        "Staff",
        "Name: Anna; Desk: 7",
    ]


@pytest.mark.parametrize("declared", [b"A1:A1", b"A1:XFD1048576"])
def test_the_size_that_a_sheet_declares_is_not_believed(declared):
    content = repacked(
        saved(workbook(*PLANS)), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"A1:C3", declared)
    )
    assert texts(content) == PLAN_ROWS
