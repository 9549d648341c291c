import pytest

from memory.language.quantities import find_quantities


@pytest.mark.parametrize(
    ("words", "value", "unit"),
    [
        ("84.5kg", 84.5, "kg"),
        ("eighty-four point two kilos", 84.2, "kg"),
        ("twelve stone seven", 12.5, "stone"),
        ("twenty-eight and a half minutes", 28.5, "minutes"),
        ("5 h 15 min", 5.25, "hours"),
        ("an hour and a half", 1.5, "hours"),
        ("1:52:30", 112.5, "minutes"),
        ("28:30", 28.5, "clock"),
        ("twenty-eight thirty", 28.5, "clock"),
        ("7/10", 7, "/10"),
        ("seventeen out of twenty", 17, "/20"),
        ("a minute and thirty", 1.5, "minutes"),
        ("a minute and a quarter", 1.25, "minutes"),
        ("a quarter of an hour", 15, "minutes"),
        ("6:15/km", 6.25, "min/km"),
        ("72,5 kg", 72.5, "kg"),
        ("nine correct out of twelve", 9, "/12"),
        ("one fifty eight", 158, ""),
        ("one oh five", 105, ""),
        ("a hundred and four kilos", 104, "kg"),
        ("9,100", 9100, ""),
        ("£2,300", 2300, "£"),
        ("6.3 mmol/L", 6.3, "mmol/L"),
    ],
)
def test_a_quantity_is_read_with_its_unit_and_its_place(words, value, unit):
    text = f"Well, it was {words} today."

    (found,) = find_quantities(text)

    assert (found.value, found.unit, found.span.of(text)) == (value, unit, words)


@pytest.mark.parametrize("words", ["130/85", "130 over 85", "one thirty over eighty-five"])
def test_a_blood_pressure_has_two_numbers(words):
    assert [(each.value, each.under) for each in find_quantities(words)] == [(130, 85)]


@pytest.mark.parametrize(
    ("words", "way"),
    [("thirteen seven", (13.5, "stone")), ("eight thirty", (8.5, "minutes")), ("8k", (8000, ""))],
)
def test_what_is_measured_decides_between_the_ways_to_read_a_number(words, way):
    (found,) = find_quantities(words)

    assert way in found.ways()[1:]


def test_ordinals_and_codes_are_no_quantities():
    assert find_quantities("On the 3rd, for the fourth time, gate B12 said 12/03/2026.") == []
