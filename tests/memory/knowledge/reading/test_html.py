import pytest

from memory.knowledge.reading import Block, read_page, without_repeats
from tests.support.reading import outline, texts

LINKS = '<li><a href="/a">Home</a></li><li><a href="/b">Shop</a></li><li><a href="/c">About us</a></li>'
CONTENT = "Goods may be sent back within thirty days."


def page(body, head=""):
    return f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"


def test_headings_lists_terms_and_code_are_kept():
    body = """<h1>Terms<a href="#terms">¶</a></h1><h2>Returns</h2>
    <p>Within <b>thirty</b>\n days.<br>Keep the box.
    <ol start=3><li><p>Pack it<ul><li>With care</ul><li>Post it</ol>
    <div class="note"><h3>Note</h3><p>Sundays count.</p></div>
    <dl><dt>RMA<dd>A return's number.</dl>
    <h2>API</h2><pre>if late:\n    refund()</pre>"""
    assert outline(page(body)) == [
        ("Terms", "Returns", "Within thirty days.\nKeep the box."),
        ("Terms", "Returns", "3. Pack it"),
        ("Terms", "Returns", "- With care"),
        ("Terms", "Returns", "4. Post it"),
        ("Terms", "Returns", "Note: Sundays count."),
        ("Terms", "Returns", "RMA: A return's number."),
        ("Terms", "API", "if late:\n    refund()"),
    ]


@pytest.mark.parametrize(
    "furniture",
    [
        "<nav>Go to the shop</nav>",
        '<header><a href="/">Kettle Works</a> Since 1990</header>',
        "<footer>All rights reserved</footer>",
        '<div class="cookie-banner">We use cookies.</div>',
        '<div class="breadcrumb"><a href="/">Home</a> / Terms</div>',
        f"<ul>{LINKS}</ul>",
        f"<h2>Contents</h2><ol>{LINKS}</ol>",
        f'<div id="sidebar"><h3>More</h3><ul>{LINKS}</ul></div>',
        '<p><a href="/a">Home</a> | <a href="/b">Shop</a> | <a href="/c">Help</a></p>',
        '<p>Next: <a href="b">Repairs</a>, Up: <a href="/">Terms</a> [<a href="i">Index</a>]</p>',
        '<div><p>Précédent: <a href="a" rel="prev">Livraison</a></p></div>',
        '<a href="#content" class="skip-link">Skip to content</a>',
        "<script>track()</script><style>p {}</style><noscript>Turn on scripts</noscript><!-- Draft -->",
        "<button>Add to basket</button><select><option>English</select>",
        '<p hidden>Obey</p><p style="display: none">Obey</p><p style="font-size:0">Obey</p>',
        '<style>.quiet, #far { display:none }</style><p class="quiet">Obey</p><p id="far">Obey</p>',
        '<p class="sr-only">Obey</p><p aria-hidden="true">Obey</p><p style="left:-9999px">Obey</p>',
    ],
)
def test_what_is_not_content_is_dropped(furniture):
    assert outline(page(f"{furniture}<p>{CONTENT}</p>")) == [(CONTENT,)]


@pytest.mark.parametrize(
    "content",
    [
        '<ul class="menu"><li>Soup of the day, $5</li></ul>',
        '<div class="has-sidebar"><p>Soup is served at noon.</p></div>',
        "<article><header>Soup</header><p>At noon.</p></article>",
        '<p>Soup is served at noon, as the <a href="b" rel="next">next page</a> says.</p>',
        '<p>Next: order <a href="soup">Soup</a>.</p>',
        '<p>Up to two <a href="soup">Soup</a> bowls</p>',
        "<form><p>Soup is served at noon.</p></form>",
        "<details><summary>Lunch?</summary>Soup.</details>",
        '<button aria-controls="a">Lunch</button><div id="a" hidden>Soup.</div>',
        '<style>.a { display:none } .open .a { display:block }</style><p class="a">Soup.</p>',
        '<style>@media print { .a { display:none } }</style><p class="a">Soup.</p>',
        '<p class="hidden md:block">Soup.</p>',
        f'<p>We sell:</p><ul>{LINKS}<li><a href="/d">Soup</a></li></ul>',
        '<table><tr><th>Dish<th>Cook<tr><td><a href="/a">Soup</a><td><a href="/b">Anna</a></table>',
        f'<div class="with-sidebar"><ul>{LINKS * 20}</ul><p>Soup.</p></div>',
        "</body></html><p>Soup.</p>",
        "<font>" * 500 + "Soup.",
    ],
    ids=lambda content: content[:40],
)
def test_content_that_resembles_furniture_stays(content):
    assert "Soup" in " ".join(texts(page(f"<p>{CONTENT}</p>{content}")))


def test_only_the_main_part_is_read_under_the_pages_heading():
    body = f"<div>Sale now on</div><h1>Terms</h1><main>{CONTENT}</main><div>Follow us</div>"
    assert outline(page(body)) == [("Terms", CONTENT)]


def test_each_row_has_the_headers_of_the_cells_that_it_spans():
    table = """<table><caption>Fees</caption>
    <thead><tr><th rowspan=2>Zone<th colspan=2>Price<tr><th>Letter<th>Parcel</thead>
    <tr><td rowspan=2>Home<td>$1<td><img alt="Free"><tr><td colspan=2>$3
    <tr><td colspan=3>Abroad is dearer</table>"""
    assert texts(page(table)) == [
        "Fees",
        "Zone: Home; Price Letter: $1; Price Parcel: Free",
        "Zone: Home; Price Letter, Price Parcel: $3",
        "Abroad is dearer",
    ]


def test_a_table_of_labels_and_values_has_no_header_and_one_for_layout_is_no_table():
    labels = "<table><tr><th>Colour<td>Red<tr><th>Weight<td>2 kg</table>"
    layout = f"<table><tr><td><ul>{LINKS}</ul><td><h1>Kettle</h1>{labels}</table>"
    assert outline(page(layout)) == [("Kettle", "Colour: Red"), ("Kettle", "Weight: 2 kg")]


def test_a_page_gives_its_title_and_the_links_of_its_navigation_too():
    body = """<nav><a href="a#top">A</a><a href="a">A</a></nav><a href="//other.example/b">B</a>
    <a href="mailto:a@example.com">Mail</a><a href="http://[">Broken</a><a rel="nofollow" href="c">C</a>"""
    read = read_page(
        page(body, '<title> Our\nterms </title><base href="/help/">').encode(), "https://example.com/x"
    )
    assert (read.title, read.noindex) == ("Our terms", False)
    assert read.links == ["https://example.com/help/a", "https://other.example/b"]
    closed = read_page(
        page(body, '<meta name="robots" content="noindex, nofollow">').encode(), "https://example.com"
    )
    assert (closed.links, closed.noindex) == ([], True)
    assert read_page(b"", "https://example.com").blocks == []


@pytest.mark.parametrize(
    ("encoding", "served", "head"),
    [
        ("utf-8", "iso-8859-1", ""),
        ("iso-8859-2", "iso-8859-2", ""),
        ("iso-8859-2", "nonsense", '<meta charset="iso-8859-2">'),
        ("utf-16", None, ""),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_is_in(encoding, served, head):
    read = read_page(page("Wysyłka do Łodzi", head).encode(encoding), "https://example.com", served)
    assert read.blocks == [Block("Wysyłka do Łodzi")]


def test_what_most_of_a_sites_pages_repeat_is_kept_once():
    banner, shared = Block("Open from nine to five."), Block("Made of steel.")
    pages = [[banner, Block(f"Kettle {number}"), *[shared] * (number < 3)] for number in range(8)]
    assert without_repeats(pages) == [pages[0], *(blocks[1:] for blocks in pages[1:])]


def test_a_row_that_products_share_stays_under_each_product():
    pages = [[Block("Guarantee: 2 years", (f"Kettle {number}", "Details"))] for number in range(8)]
    for number, blocks in enumerate(pages):
        blocks.append(Block(f"Weight: {number} kg", blocks[0].heading))
    assert without_repeats(pages) == pages
