from hypothesis import given
from hypothesis import strategies as st

from retigrade.photos.discovery import natural_order
from retigrade.spool import Spool


@given(st.lists(st.tuples(st.text(max_size=3), st.floats(-4, 4), st.integers(0, 3))))
def test_it_sorts_as_python_does(items):
    spool = Spool(items, key=lambda item: item[:2])
    expected = sorted(items, key=lambda item: item[:2])
    assert (len(spool), list(spool), spool[-2:]) == (len(items), expected, expected[-2:])


@given(st.lists(st.integers(0, 10**12), unique=True))
def test_numbers_in_names_sort_by_value(numbers):
    names = [f"P{number:03}_left" for number in numbers]
    assert sorted(names, key=natural_order) == [f"P{n:03}_left" for n in sorted(numbers)]
