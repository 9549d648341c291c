import time
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.language.clauses import clauses
from memory.language.conflicts import read_claim
from memory.language.dates import find_dates
from memory.language.negation import is_negated
from memory.language.numbers import numbers

PIECES = (
    "on in the to - , no 0 31 99th 2024 9999-99-99 13/13 first may friday next last winter easter years ago k"
)


@settings(derandomize=True, max_examples=500, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=10).map(" ".join), st.booleans())
def test_dates_come_in_order_and_never_end_before_they_start(text, past):
    position = 0
    for phrase in find_dates(text):
        assert position <= phrase.start < phrase.end
        position = phrase.end
        if days := phrase.days(date(2024, 2, 29), past=past):
            assert days[0] <= days[1]


@pytest.mark.parametrize("read", [clauses, find_dates, read_claim, numbers, is_negated])
@pytest.mark.parametrize(
    "piece", ["and if i ", "so ", "every monday ", "not in 2 days ", "1,", ".", "a", "9", " "]
)
def test_a_very_long_turn_is_read_in_good_time(read, piece):
    started = time.process_time()
    read(piece * (76_000 // len(piece)))
    assert time.process_time() - started < 3
