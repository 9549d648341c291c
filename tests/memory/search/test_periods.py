from datetime import date

import pytest

from memory.search.periods import find_period

WEDNESDAY = date(2026, 6, 10)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("what did I say yesterday", "2026-06-09", "2026-06-09"),
        ("the day before yesterday", "2026-06-08", "2026-06-08"),
        ("two weeks ago", "2026-05-27", "2026-05-27"),
        ("a couple of days back", "2026-06-08", "2026-06-08"),
        ("last Wednesday", "2026-06-03", "2026-06-03"),
        ("over the weekend", "2026-06-06", "2026-06-07"),
        ("the past weekend", "2026-06-06", "2026-06-07"),
        ("on the Friday three weeks ago", "2026-05-20", "2026-05-20"),
        ("from March to May", "2026-03-01", "2026-05-31"),
        ("last week", "2026-06-01", "2026-06-07"),
        ("next week", "2026-06-15", "2026-06-21"),
        ("last month", "2026-05-01", "2026-05-31"),
        ("in the past 3 days", "2026-06-07", "2026-06-10"),
        ("the last two weeks", "2026-05-27", "2026-06-10"),
        ("last March", "2026-03-01", "2026-03-31"),
        ("last June", "2025-06-01", "2025-06-30"),
        ("in November", "2025-11-01", "2025-11-30"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("on the 3rd of May", "2026-05-03", "2026-05-03"),
        ("May 3, 2021", "2021-05-03", "2021-05-03"),
        ("on 2025-12-24", "2025-12-24", "2025-12-24"),
        ("in 2023", "2023-01-01", "2023-12-31"),
    ],
)
def test_a_period_is_read_by_the_clock_it_is_given(words, first, last):
    period = find_period(words, WEDNESDAY)
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "words",
    [
        "may I march on",
        "how many days ago was it",
        "on Tuesdays",
        "31 February",
        "2025-13-45",
        "bees",
        "the Sunday market",
        "before today",
    ],
)
def test_words_that_name_no_period_give_none(words):
    assert find_period(words, WEDNESDAY) is None
