"""Span keys, and choosing among spans."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gemsql.enrichment.text.tokens import TextTokens, best_disjoint, text_keys


@given(st.text(max_size=10), st.lists(st.sampled_from(["Red", "oak", "12", "Москва"]), min_size=1, max_size=4))
def test_a_span_has_the_key_of_its_words_anywhere(before, words):
    tokens = TextTokens([before, " ".join(words)])
    last = np.array([len(tokens) - 2])
    key, longer = text_keys([", ".join(words).upper(), " ".join([*words, "oak"])])
    assert tokens.keys(last - len(words) + 1, last)[0] == key != longer


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5), st.integers(0, 9)), min_size=1))
def test_a_range_is_dropped_only_for_one_as_good(ranges):
    start, length, score = np.array(ranges).T
    stop = start + length
    kept = best_disjoint(start, stop, score)
    assert (stop[kept][:-1] <= start[kept][1:]).all()
    for at in range(len(ranges)):
        assert ((start[kept] < stop[at]) & (start[at] < stop[kept]) & (score[kept] >= score[at])).any()
