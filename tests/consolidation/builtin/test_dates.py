from datetime import date

import pytest

from consolidation.learners.builtin.dates import find_dates, without_dates

THURSDAY = date(2024, 3, 14)


@pytest.mark.parametrize(
    ("words", "past", "first", "last"),
    [
        ("the day after tomorrow", False, "03-16", "03-16"),
        ("last night", True, "03-13", "03-13"),
        ("on Monday", False, "03-18", "03-18"),
        ("on Monday", True, "03-11", "03-11"),
        ("next Friday", False, "03-22", "03-22"),
        ("on the 12th", False, "04-12", "04-12"),
        ("on the 31st", True, "01-31", "01-31"),
        ("on the 3rd of May", False, "05-03", "05-03"),
        ("from February 2nd to 5th", True, "02-02", "02-05"),
        ("on 20/3", False, "03-20", "03-20"),
        ("three weeks ago", True, "02-22", "02-22"),
        ("in a couple of days", False, "03-16", "03-16"),
        ("this weekend", False, "03-16", "03-17"),
        ("last month", True, "02-01", "02-29"),
        ("in June", False, "06-01", "06-30"),
    ],
)
def test_a_date_is_worked_out_from_the_day_it_was_said(words, past, first, last):
    (phrase,) = find_dates(f"it is {words}")
    assert [str(day) for day in phrase.days(THURSDAY, past=past)] == [f"2024-{first}", f"2024-{last}"]


@pytest.mark.parametrize(
    "words", ["every Tuesday", "on Tuesday mornings", "on the 3rd floor", "I may go", "my last year"]
)
def test_habits_and_lookalikes_are_no_dates(words):
    assert find_dates(words) == []


def test_a_day_that_does_not_exist_is_no_date():
    assert find_dates("on February 31")[0].days(THURSDAY, past=False) is None


def test_since_keeps_a_date_that_will_not_go_stale():
    text = "I have rowed since last month"
    assert without_dates(text, find_dates(text), THURSDAY) == "I have rowed since February 2024"
