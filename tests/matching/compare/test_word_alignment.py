"""Which word stands for which."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gemsql.matching.compare import word_alignment as alignment
from gemsql.matching.compare.likely_groups import connect
from gemsql.matching.compare.words import split_words
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records
from gemsql.values.kinds import TEXT


def ways(a, b):
    """How each word of a is found in b."""
    words = split_words(build_records(rows_of(pa.array([a, b])).leaves, 2, {(): 0}, 1), [TEXT], 2)
    found = alignment.align_words(words, np.ones((2, 2), np.float32), np.array([0]), np.array([1]))
    return found.ways[: words.offsets[1]].tolist()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Smith, John", "john smith", "EQUAL EQUAL"),
        ("PS-LX350", "pslx350", "EQUAL EQUAL"),
        ("007", "7", "EQUAL"),
        ("Jonh", "John", "SLIP"),
        ("Мирослва", "Мирослав", "SLIP"),
        ("Bob", "Robert", "SYNONYM"),
        ("Hldgs", "Holdings", "SHORT"),
        ("UNSW", "University of New South Wales", "SHORT"),
        ("J.", "John", "INITIAL"),
        ("schroeder", "xyzschroeder1", "PART"),
        ("Flat 3, 3 Elm", "Flat 2, 3 Elm", "EQUAL ELSEWHERE EQUAL EQUAL"),
        ("Flat 2", "Flat 3", "EQUAL LACKED"),
        ("1000gb", "2000gb", "LACKED"),
        ("Mary", "John", "LACKED"),
        ("北京", "北海", "EQUAL LACKED"),
    ],
)
def test_the_way_in_which_a_word_is_found(a, b, expected):
    assert ways(a, b) == [getattr(alignment, way) for way in expected.split()]


@given(*[st.text("qxz", min_size=6, max_size=9)] * 2)
def test_a_slip_is_at_most_two_edits(a, b):
    assert (ways(a, b) == [alignment.SLIP]) == (0 < OSA.distance(a, b) <= 2)


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), min_size=1, max_size=25))
def test_chains_are_connected_components(pairs):
    a, b = np.array(pairs).T.copy()
    expected = connected_components(coo_array((np.ones(len(a)), (a, b)), (20, 20)), directed=False)[1]
    assert connect(a, b, 20).tolist() == [expected.tolist().index(own) for own in expected]
