import numpy as np
import pytest

from consolidation.overtaking.fitting import read_pairs
from consolidation.overtaking.pairs import background, chance_of_overtaking, shipped
from memory.models import Overtaking
from tests.support.recall import told


def test_the_shipped_weights_tell_their_pairs_apart_as_they_are_read_today():
    found = {True: [], False: []}
    for old, new, overtakes, *_ in read_pairs()[::3]:
        chance = chance_of_overtaking(old, new, background(new, [old]), shipped())
        found[overtakes].append(new.may_be_news and chance >= new.bar)
    assert np.mean(found[True]) > 0.55
    assert np.mean(found[False]) < 0.25


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I have 5 days for the trip.", "I've signed up for a 6-week course."),
        ("I've been taking violin lessons since May.", "I've been practising for about three months now."),
        (
            "I'll try to do some stretching to improve my flexibility.",
            "I've been using a strap to help with my flexibility, and it's making a big difference.",
        ),
        (
            "I've been trying to leave the house 15 minutes earlier to allow for delays.",
            "Can you suggest a way to budget for getting around town? The trains were all over the place on "
            "Friday. I ended up having to take a taxi, which cost me $15. "
            "I'd like to keep a note of such things.",
        ),
    ],
)
def test_other_counts_things_that_go_on_and_remarks_in_passing_overtake_nothing(anna, first, second):
    told(anna, first, second)
    assert not Overtaking.objects.filter(reason="likely").exists()
