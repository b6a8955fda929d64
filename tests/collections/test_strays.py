from collections import Counter
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from groundswell.text.strays import possible_days, usual_days

FIRST = date(2013, 4, 15)


def days(*offsets):
    return [FIRST + timedelta(days=offset) for offset in offsets]


@given(st.lists(st.integers(0, 90), min_size=2), st.sampled_from([1970, 1999, 2012, 2025, 2099]))
def test_one_far_date_changes_nothing(offsets, year):
    assert usual_days(Counter([*days(*offsets), date(year, 1, 1)])) == sorted(set(days(*offsets)))


def test_a_slow_story_and_an_earlier_wave_are_no_strays():
    for counts in (Counter(days(*range(0, 2000, 200))), dict(zip(days(0, 300), [11, 5000], strict=True))):
        assert usual_days(counts) == list(counts)


def test_dates_that_are_all_impossible_stand():
    assert possible_days([date(2099, 1, 1)]) == [date(2099, 1, 1)]
