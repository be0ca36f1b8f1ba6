"""Rules hold whatever the scores, and through any chain of links."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from gemsql.matching.entities.groups import components
from gemsql.matching.entities.ids import lasting_ids
from gemsql.matching.entities.links import links_of
from gemsql.matching.entities.resolution import Links, resolve
from gemsql.matching.entities.rules import Decisions, Reason, Rules, Values

THRESHOLD = 0.35


@st.composite
def worlds(draw):
    """Rows with copies and blanks, arbitrary scores, every rule, and decisions that do not contradict each other."""
    count = draw(st.integers(2, 14))

    def column(highest):
        return np.array(draw(st.lists(st.integers(-1, highest), min_size=count, max_size=count)))

    def values(_):
        codes = column(3)
        return Values("", np.flatnonzero(codes >= 0), codes[codes >= 0], None)

    def pairs(most):
        every = list(combinations(range(count), 2))
        return np.array(sorted(draw(st.sets(st.sampled_from(every), max_size=most))), np.int64).reshape(-1, 2).T

    a, b = pairs(30)
    scores = [draw(st.sampled_from([0.02, 0.2, 0.4, 0.6, 0.9, 1.0])) for _ in a]
    left, right = pairs(4)
    is_match = np.array([draw(st.booleans()) for _ in left], bool)
    roots = components(count, left[is_match], right[is_match])
    rules = Rules(
        [values(n) for n in range(draw(st.integers(0, 2)))],
        [values(n) for n in range(draw(st.integers(0, 2)))],
        column(2) * 40 if draw(st.booleans()) else None,
        Decisions(left, right, roots[left] == roots[right]),
        column(3) if draw(st.booleans()) else None,
    )
    return column(count - 1), np.arange(count), Links(a, b, np.array(scores)), THRESHOLD, rules


def held(rules, rows):
    """The values of each split_on column among these rows, and then their distinct sources."""
    sources = [] if rules.sources is None else rules.sources[rows]
    return [set(values.codes[rows[values.rows]]) for values in rules.split_on], {s for s in sources if s >= 0}


def conflict(rules, ours, theirs):
    a, b, is_match = rules.decisions
    (our_values, our_sources), (their_values, their_sources) = held(rules, ours), held(rules, theirs)
    return (
        (~is_match & ((ours[a] & theirs[b]) | (ours[b] & theirs[a]))).any()
        or any(
            x and y and (min(len(x), len(y)) > 1 or x.isdisjoint(y))
            for x, y in zip(our_values, their_values, strict=True)
        )
        or bool(our_sources & their_sources)
    )


@settings(max_examples=300)
@given(worlds())
def test_no_rule_is_broken(world):
    clusters, rules = resolve(*world).clusters, world[-1]
    a, b, is_match = rules.decisions
    assert ((clusters[a] == clusters[b]) == is_match).all()

    # Only a decision can put two values, or two rows of a distinct source, in one cluster.
    decided = components(len(clusters), a[is_match], b[is_match])
    for cluster in set(clusters):
        parts = [held(rules, decided == root) for root in set(decided[clusters == cluster])]
        values, sources = held(rules, clusters == cluster)
        assert all(any(part[0][n] == whole for part in parts) for n, whole in enumerate(values))
        assert sum(len(part[1]) for part in parts) == len(sources)

    for values in rules.merge_on:
        for (i, x), (j, y) in combinations(zip(values.rows, values.codes, strict=True), 2):
            if x == y and clusters[i] != clusters[j]:
                assert conflict(rules, clusters == clusters[i], clusters == clusters[j])


@settings(max_examples=200)
@given(worlds())
def test_the_same_cluster_links_connect_exactly_the_clusters(world):
    resolution = resolve(*world)
    links, clusters = links_of(resolution), resolution.clusters
    connected = components(len(clusters), links.a[links.same_cluster], links.b[links.same_cluster])
    assert ((connected[:, None] == connected) == (clusters[:, None] == clusters)).all()
    for a, b, _, same_cluster, reason in zip(*links, strict=True):
        if not same_cluster and reason != Reason.SCORE:
            assert reason != Reason.MERGE_ON and conflict(world[-1], clusters == clusters[a], clusters == clusters[b])


@settings(max_examples=300)
@given(worlds())
def test_the_same_rows_change_nothing(world):
    *rest, rules = world
    clusters = resolve(*world).clusters
    assert (resolve(*rest, replace(rules, previous=clusters)).clusters == clusters).all()


@settings(max_examples=200)
@given(worlds(), st.randoms())
def test_the_order_of_the_rows_changes_nothing(world, random):
    record_of, tie_breaks, pairs, threshold, rules = world
    order = np.array(random.sample(range(len(record_of)), len(record_of)))
    place = np.argsort(order)
    moved = Rules(
        *(
            [v._replace(rows=place[v.rows], codes=3 - v.codes) for v in columns]
            for columns in (rules.merge_on, rules.split_on)
        ),
        None if rules.sources is None else rules.sources[order],
        Decisions(place[rules.decisions.a], place[rules.decisions.b], rules.decisions.is_match),
        None if rules.previous is None else rules.previous[order],
    )
    shuffled = resolve(record_of[order], tie_breaks[order], pairs, threshold, moved)
    assert (shuffled.clusters == resolve(*world).clusters[order]).all()


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-1, 3)), min_size=1, max_size=10), st.sampled_from([int, str]))
def test_an_id_names_one_cluster_and_goes_to_its_largest_part(rows, kind):
    clusters, previous = np.array(rows).T
    keys, old_ids = pa.array(map(kind, range(len(rows)))), pa.array(map(kind, [0, 1, 2, 50]))
    ids = np.array(lasting_ids(clusters, keys, previous, old_ids).to_pylist())
    assert ((ids[:, None] == ids) == (clusters[:, None] == clusters)).all()
    for old, name in enumerate(old_ids.to_pylist()):
        if name in ids:
            assert np.sum((ids == name) & (previous == old)) == np.bincount(clusters[previous == old]).max()
