"""Which numbers the built-in learner takes for readings. It is fitted on none of these sentences."""

from dataclasses import replace

import pytest

from consolidation.learners.builtin import BuiltInLearner
from consolidation.learners.interface import KnownSeries
from consolidation.validation import validate
from memory.over_time.catalogue import key_of
from tests.consolidation.learners.builtin.talk import snapshot

SERIES = [
    KnownSeries("weight", "kg", [85, 86], ["kg"]),
    KnownSeries("knee pain", "/10", [6, 7], ["/10"]),
    KnownSeries("sleep", "hours", [6, 5.5], ["hours"]),
    KnownSeries("5k time", "minutes", [30, 31.5], ["minutes"]),
    KnownSeries("quiz score", "/20", [12, 14], ["/20"]),
]
STORES = pytest.mark.parametrize("series", [[], SERIES], ids=["first", "later"])


def readings(said, series):
    question, _, answer = said.rpartition(" || ")
    taken = replace(snapshot(*[f"P: {question}"] * bool(question), answer), series=series)
    found = validate(BuiltInLearner().propose(taken), taken, by_meaning=False).readings
    return [(key_of(each.name), round(each.value, 2)) for each in found]


@STORES
@pytest.mark.parametrize(
    ("said", "name", "value"),
    [
        ("I weigh 84 kg.", "weight", 84),
        ("This morning I weighed eighty-three and a half kilos.", "weight", 83.5),
        ("I'm 185 pounds now.", "weight", 185),
        ("The scales said thirteen stone seven.", "weight", 13.5),
        ("What did you weigh today? || 83.", "weight", 83),
        ("I'm at 84 kilos, and my target is 78.", "weight", 84),
        ("My knee pain is 5 out of 10 today.", "knee pain", 5),
        ("The pain in my knee is about a four.", "knee pain", 4),
        ("How is your knee, out of ten? || Seven.", "knee pain", 7),
        ("I slept 7 hours last night.", "sleep", 7),
        ("Only got four and a half hours of sleep.", "sleep", 4.5),
        ("How long did you sleep? || About six.", "sleep", 6),
        ("I slept for 390 minutes.", "sleep", 390),
        ("I ran my 5k in 29:30 on Saturday.", "5k time", 29.5),
        ("Today's 5k took me twenty-eight minutes.", "5k time", 28),
        ("What was your time for the 5k? || 28:45", "5k time", 28.75),
        ("I got 15 out of 20 on the quiz.", "quiz score", 15),
        ("I scored eighty percent on today's quiz.", "quiz score", 80),
        ("How did you do on the quiz? || Sixteen out of twenty.", "quiz score", 16),
    ],
)
def test_a_plain_reading_is_kept(said, name, value, series):
    assert readings(said, series) == [(key_of(name), value)]


@STORES
@pytest.mark.parametrize(
    "said",
    [
        "My goal is to weigh 80 kg.",
        "I want to get down to 82 kilos by the summer.",
        "What weight are you aiming for? || 80 kg.",
        "I'd like to run the 5k in 28 minutes.",
        "I should be sleeping 8 hours.",
        "I'm hoping for 18 out of 20 on the quiz.",
        "I've lost 3 kg.",
        "My husband weighs 88 kg.",
        "My daughter slept seven hours.",
        "Dad says his knee pain is 6 out of 10.",
        "Priya ran the 5k in 29:10.",
        "My friend got 15 out of 20 on the quiz.",
        "How much does your brother weigh? || 86 kilos.",
        "A crate weighs 42 kg. What do two weigh? || 84 kg.",
        "What is 7 times 12? || 84.",
        "A runner covers 5 km at 10 km/h. How long does it take? || 30 minutes.",
        "My aunt turns 85 next week.",
        "The train took six hours.",
        "I'd give the film 7 out of 10.",
    ],
)
def test_a_goal_a_change_an_exercise_or_someone_elses_number_is_not(said, series):
    assert readings(said, series) == []


def test_another_part_of_the_body_or_another_distance_opens_its_own_series():
    assert readings("My shoulder pain is 6/10.", SERIES) == [(key_of("shoulder pain"), 6)]
    assert readings("I ran the 10k in 58:00.", SERIES) == [(key_of("10k time"), 58)]
