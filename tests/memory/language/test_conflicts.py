import pytest

from memory.language.conflicts import contradicts, ended_claims, is_ended_by, read_claim


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Reads at grade 3.", "I read at grade 8"),
        ("The student reads at a third grade level.", "Reads at grade eight"),
        ("Is 9 years old. Likes trains.", "I'm twelve years old"),
        ("Lives in Leeds", "I live in York now"),
        ("Works at the bakery", "Works for the council"),
        ("Name is Robert", "My name is Tom"),
        ("Is on the basic plan. Budget is $500.", "My budget is $2,000"),
        ("Has a car", "Doesn't have a car"),
        ("Is allergic to peanuts.", "I'm not allergic to peanuts"),
        ("Enjoys jogging", "Can't stand jogging"),
        ("Hates coffee", "Loves coffee"),
        ("Prefers short answers", "Prefers detailed answers"),
        ("Is vegetarian", "I eat meat"),
        ("Sister lives in York", "My sister lives in Bath"),
        ("Is allowed to drive", "Is not allowed to drive"),
        ("Can climb stairs", "I can’t climb stairs"),
        ("I drink coffee every morning", "I don't drink coffee anymore"),
        ("Drinks two cups of coffee every weekday morning", "I no longer drink coffee"),
        ("Smokes every day", "I gave up smoking"),
        ("I take 5mg of ramipril", "I take 10 mg of ramipril"),
        ("Earns 62k a year", "I earn seventy thousand a year"),
        ("Car is a Fiat", "My car is a Volvo"),
        ("Lives in Leeds", "When asked “Are you still in Leeds?”: “I live in York now.”"),
    ],
)
def test_statements_that_cannot_both_hold_contradict(one, other):
    assert contradicts(one, other)
    assert contradicts(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Reads at grade 3.", "I read at grade three"),
        ("Reads at grade 3.", "Reads 8 books a month"),
        ("Has 2 kids", "Has 3 cats"),
        ("Lives in Leeds", "Lives in north Leeds"),
        ("Lives in Leeds", "Sister lives in York"),
        ("Likes tea", "Likes coffee"),
        ("Dislikes jogging", "Can't stand jogging"),
        ("Doesn't drive at night", "Drives a Fiat"),
        ("Works at the bakery", "Also works at the library"),
        ("Hates commuting", "Commutes by train"),
        ("Is allergic to nuts", "Is allergic to latex"),
        ("", "Lives in Leeds"),
        ("Works at the bakery", "I work at the cinema as well"),
        ("Works at the bakery", "I work at the cinema too, on Sundays"),
        ("Works at the bakery", "I got a second job, I work at the cinema"),
        ("Earns 62k a year", "I earn $62,000 a year"),
        ("Car is a Fiat", "My car is making a noise"),
        ("Lives in Leeds", "About “I live in York”: “That was a joke.”"),
    ],
)
def test_statements_that_can_both_hold_do_not(one, other):
    assert not contradicts(one, other)
    assert not contradicts(other, one)


@pytest.mark.parametrize(
    ("news", "fact", "is_over"),
    [
        ("Stopped smoking", "Smokes ten cigarettes a day", True),
        ("“I gave up the piano last month, and I feel fine.”", "Plays the piano", True),
        ("Dog Rex died", "Dog is called Rex", True),
        ("Dog Rex died", "Dog is called Max", False),
        ("“I haven't quit tennis.”", "Plays tennis", False),
        ("Stopped playing tennis", "Plays the piano", False),
        ("Stopped smoking", "Brother Tom smokes", False),
        ("Stopped smoking", "Doesn't smoke", False),
        ("“I quit.”", "Plays tennis", False),
    ],
)
def test_an_ending_is_of_what_it_names(news, fact, is_over):
    assert any(is_ended_by(read_claim(fact), ended) for ended in ended_claims(news)) == is_over
