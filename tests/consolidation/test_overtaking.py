import numpy as np

from consolidation.overtaking.fitting import read_pairs
from consolidation.overtaking.pairs import background, chance_of_overtaking, shipped


def test_the_shipped_weights_tell_their_pairs_apart_as_they_are_read_today():
    found = {True: [], False: []}
    for old, new, overtakes, *_ in read_pairs()[::3]:
        chance = chance_of_overtaking(old, new, background(new, [old]), shipped())
        found[overtakes].append(new.may_be_news and chance >= new.bar)
    assert np.mean(found[True]) > 0.55
    assert np.mean(found[False]) < 0.25
