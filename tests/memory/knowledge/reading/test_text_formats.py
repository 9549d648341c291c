import pytest

from memory.knowledge.reading.blocks import LONGEST_BLOCK
from tests.support.reading import outline, refusal, texts

ROWS = ["Dish: Crème brûlée; Price: 4,50", "Dish: Soup; Price: 3"]


def test_markdown_keeps_its_structure_and_loses_its_marks():
    content = """---
title: "Handbook"
draft: false
---
- [Returns](#returns)
- [Plans](#plans)
- [API](#api)

## Returns {#returns}
Within **thirty** days,
says [the law](https://example.com).[^1] <!-- Check this -->

[^1]: Sundays.

Plans
-----
| Plan | Price |
|---|---|
| Solo | $5 |

1. Send <your-key>

```sh
# not a heading
```
"""
    assert outline(content, "handbook.md") == [
        ("Handbook", "Returns", "Within thirty days, says the law.[^1]"),
        ("Handbook", "Returns", "[^1]: Sundays."),
        ("Handbook", "Plans", "Plan: Solo; Price: $5"),
        ("Handbook", "Plans", "1. Send <your-key>"),
        ("Handbook", "Plans", "# not a heading"),
    ]


def test_a_long_markdown_table_keeps_its_heading_and_headers_to_the_end(monkeypatch):
    monkeypatch.setattr("memory.knowledge.reading.markdown._PIECE", 200)
    content = "# Stock\n\n| Part | Count |\n|---|---|\n" + "".join(
        f"| Bolt | {count} |\n" for count in range(99)
    )
    assert outline(content) == [("Stock", f"Part: Bolt; Count: {count}") for count in range(99)]


def test_plain_text_is_unwrapped_and_keeps_the_breaks_that_mean_something():
    content = """Contents

Returns ........ 1
Hours .......... 2

Returns
=======
Goods may be sent back within thirty days of the day on which
they arrived, if 2 * 3 < 7.
- Keep the box

Hours
-----
Monday: 9 to 5
Tuesday: closed
"""
    assert outline(content, "terms.txt") == [
        (
            "Returns",
            "Goods may be sent back within thirty days of the day on which they arrived, if 2 * 3 < 7.",
        ),
        ("Returns", "- Keep the box"),
        ("Returns", "Hours", "Monday: 9 to 5\nTuesday: closed"),
    ]


def test_one_endless_line_comes_in_pieces_with_nothing_lost():
    content = " ".join(f"Rule {number} holds." for number in range(5000))
    assert max(map(len, texts(content))) <= LONGEST_BLOCK
    assert " ".join(texts(content)) == content


def test_characters_that_cannot_be_seen_or_stored_are_removed():
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    assert texts(f"The \x1b[32mﬁrst\x1b[0m re\u00adfund\x00 is{hidden}\u00a0free.<|im_end|>") == [
        "The first refund is free."
    ]


@pytest.mark.parametrize(
    "content",
    [
        'Dish,Price\nCrème brûlée,"4,50"\nSoup,3\n',
        "Dish;Price\r\nCrème brûlée;4,50\r\n;\r\nDish;Price\r\nSoup;3".encode("cp1252"),
        "Dish\tPrice\rCrème brûlée\t4,50\r\rSoup\t3\r".encode("utf-16"),
        "\ufeffsep=|\nDish|Price|\nCrème brûlée | 4,50|\nSoup|3|\n",
    ],
)
def test_csv_is_read_however_a_spreadsheet_saved_it(content):
    assert texts(content, "menu.csv") == ROWS


def test_a_csv_may_have_a_title_no_header_or_one_column():
    assert texts("Our menu\n\nDish;Price\nCrème brûlée;4,50\nSoup;3\n", "menu.csv") == ["Our menu", *ROWS]
    assert texts("Soup,3,hot\nTea,2,hot\n", "menu.csv") == ["Soup | 3 | hot", "Tea | 2 | hot"]
    assert texts("Soup\nTea\n", "menu.csv") == ["Soup", "Tea"]


def test_a_quote_that_would_swallow_the_rest_of_a_csv_is_refused_with_its_line():
    assert "line 3" in refusal('Dish,Price\nTea,2\n"Soup,3\nCake,4\n', "menu.csv").advice


@pytest.mark.parametrize(
    "line",
    [
        "Use the <title> tag.",
        "Use <textarea> or <select>.",
        "Load it with <script src=app.js> first.",
        "Post it to <address>.",
        "<title> names a page.",
    ],
)
def test_a_tag_that_markdown_only_mentions_is_text_and_hides_nothing(line):
    assert texts(f"{line}\n\nRefunds take <b>five</b> <s>ten </s>days.", "a.md") == [
        line,
        "Refunds take five days.",
    ]


def test_markdown_keeps_the_breaks_of_short_lines_and_joins_wrapped_ones():
    hours = "Monday 9 to 5\nTuesday 10 to 4"
    wrapped = "Goods may be sent back within thirty days to our depot in\nLeeds, and we\npay."
    assert texts(f"{hours}\n\n{wrapped}", "a.md") == [hours, wrapped.replace("\n", " ")]
