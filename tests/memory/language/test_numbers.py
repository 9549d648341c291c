import pytest

from memory.language.numbers import numbers, with_digits


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("sixty five minutes", "65 minutes"),
        ("about 62k", "about 62000"),
        ("$8,400", "$8400"),
        ("Forty thousand", "40000"),
        ("her twenty-first", "her 21"),
        ("the 12th", "the 12"),
        ("two hundred and five", "205"),
        ("three thousand two hundred and ten", "3210"),
        ("1.5 million", "1500000"),
        ("half a dozen eggs", "6 eggs"),
        ("two and a half years", "2.5 years"),
        ("one two three", "1 2 3"),
        ("five and six", "5 and 6"),
        ("first name, second grade", "first name, 2 grade"),
        ("someone ran 10 km", "someone ran 10 km"),
    ],
)
def test_numbers_are_written_in_plain_digits(said, written):
    assert with_digits(said) == written


def test_the_numbers_of_a_text_include_those_that_a_word_implies():
    assert numbers("5mg twice a day at 07:30 for £8.50") == {"5", "2", "7", "30", "8.5"}
