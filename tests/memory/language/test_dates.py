from datetime import date

import pytest

from memory.language.dates import find_dates, is_recurring, without_dates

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
        ("3 weeks ago", True, "02-22", "02-22"),
        ("in 10 days", False, "03-24", "03-24"),
        ("within 3-5 days", False, "03-19", "03-19"),
        ("3rd-7th", False, "04-03", "04-07"),
        ("on the 4th mum is visiting", False, "04-04", "04-04"),
        ("pushed back to June", False, "06-01", "06-30"),
        ("in a couple of days", False, "03-16", "03-16"),
        ("this weekend", False, "03-16", "03-17"),
        ("last month", True, "02-01", "02-29"),
        ("in June", False, "06-01", "06-30"),
        ("from April 8 to April 12", False, "04-08", "04-12"),
        ("from March 12 until March 18", False, "03-12", "03-18"),
        ("8 to 12 January", True, "01-08", "01-12"),
        ("8-12 May", False, "05-08", "05-12"),
        ("May 8–12", False, "05-08", "05-12"),
        ("the 3rd to the 7th", False, "04-03", "04-07"),
        ("the 28th through the 2nd of May", False, "04-28", "05-02"),
        ("between the third and the seventh of June", False, "06-03", "06-07"),
        ("Friday till Sunday", False, "03-15", "03-17"),
        ("from tomorrow until weds", False, "03-15", "03-20"),
        ("from May to July", False, "05-01", "07-31"),
        ("on the 30th myself", False, "03-30", "03-30"),
        ("on the 2nd apparently", False, "04-02", "04-02"),
        ("on the 21st flying out early", False, "03-21", "03-21"),
        ("tues", False, "03-19", "03-19"),
        ("next thurs", False, "03-21", "03-21"),
        ("on sat", False, "03-16", "03-16"),
        ("next summer", False, "06-01", "08-31"),
        ("in the fall", False, "09-01", "11-30"),
        ("at Christmas", False, "12-25", "12-25"),
        ("on New Year's Eve", False, "12-31", "12-31"),
        ("at New Year’s", True, "01-01", "01-01"),
        ("over Easter", False, "03-31", "03-31"),
        ("the twelfth of May", False, "05-12", "05-12"),
        ("June twenty-first", False, "06-21", "06-21"),
        ("on the first", False, "04-01", "04-01"),
        ("five miles on Saturday", False, "03-16", "03-16"),
        ("within five days", False, "03-19", "03-19"),
        ("by the end of next month", False, "04-30", "04-30"),
        ("on Thursday, no wait, Friday", False, "03-15", "03-15"),
        ("May 3rd, sorry, the 4th", False, "05-04", "05-04"),
        ("my first day, and that is in two weeks", False, "03-28", "03-28"),
        ("not ideal to have the test in two weeks", False, "03-28", "03-28"),
    ],
)
def test_a_date_is_worked_out_from_the_day_it_was_said(words, past, first, last):
    (phrase,) = find_dates(f"it is {words}")
    assert [str(day) for day in phrase.days(THURSDAY, past=past)] == [f"2024-{first}", f"2024-{last}"]


@pytest.mark.parametrize(
    "words",
    [
        "every Tuesday",
        "every Monday and Wednesday",
        "on Tuesday mornings",
        "Monday and Friday evenings",
        "on the 3rd floor",
        "on the 21st floor",
        "on the second attempt",
        "I may go",
        "I spoke to June",
        "three times in a week",
        "on the 2nd shelf",
        "on the 2nd morning",
        "my last year",
        "I sat in the sun",
        "hurt in a fall",
        "3 to 5 times",
        "in 2000 words",
        "my first holiday in three years",
        "for the first time in five years",
        "I haven't slept in two days",
        "the coldest it has been in ten years",
        "the best sleep in a month",
    ],
)
def test_habits_and_lookalikes_are_no_dates(words):
    assert find_dates(words) == []


def test_a_day_that_does_not_exist_is_no_date():
    assert find_dates("on February 31")[0].days(THURSDAY, past=False) is None


def test_since_keeps_a_date_that_will_not_go_stale():
    text = "I have rowed since last month"
    assert without_dates(text, find_dates(text), THURSDAY) == "I have rowed since February 2024"


def test_a_change_of_day_is_two_dates_and_no_range():
    assert len(find_dates("they moved it from Tuesday to Friday")) == 2


@pytest.mark.parametrize("words", ["every other week", "on Sundays", "Tuesday mornings", "twice a month"])
def test_days_that_come_round_are_recurring_and_one_day_is_not(words):
    assert is_recurring(f"I swim {words}")
    assert not is_recurring("I swim on Tuesday morning")
