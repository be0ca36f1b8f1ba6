"""Matching in parts, without Spark."""

import random

import numpy as np
import pyarrow as pa
import shops
from hypothesis import given
from hypothesis import strategies as st

from gemsql.matching.search.tokens import Frequencies, count_frequencies, tokenize
from gemsql.matching.shards.cells import pack, unpack
from gemsql.matching.shards.census import Census, count_tokens, total_counts
from gemsql.matching.shards.search import ROUTES, Search
from gemsql.matching.shards.survey import take_survey
from gemsql.records.fields import choose_layout
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records


def census_of(rows):
    layout = choose_layout([rows := rows_of(pa.array(rows))])
    records = layout.records(0, rows)
    buckets, halves = len(count_frequencies(tokenize(records)).weights), np.array_split(np.arange(len(records)), 2)
    counts = np.concatenate([count_tokens(records.take(half), 0 * half, buckets) for half in halves])
    weights, bits = total_counts(counts, buckets, len(records), is_one_table=True)
    return Census(layout, True, Frequencies(weights, len(records)), bits), records


@given(st.lists(st.tuples(st.none() | st.text(), st.none() | st.text()), max_size=6))
def test_packed_records_come_back_whole(rows):
    leaves = rows_of(pa.array(rows, pa.struct({"x": pa.string(), "y": pa.string()}))).leaves
    records = build_records(leaves, len(rows), {("x",): 0, ("y",): 1}, 2)
    back = unpack(pack(records)[1:], 2)
    assert [back.cells(row) for row in range(len(back))] == [records.cells(row) for row in range(1, len(rows))]


def test_counting_in_parts_gives_the_whole_tables_frequencies():
    rng = random.Random(0)
    census, records = census_of([shops.shop(rng) for _ in range(300)])
    assert np.array_equal(census.frequencies.weights, count_frequencies(tokenize(records)).weights)


def test_duplicates_meet_and_a_hot_value_makes_no_part_large():
    rng, parts = random.Random(0), 50
    originals = [shops.shop(rng) | {"town": "Hot Springs", "street": "1 Main Road"} for _ in range(3000)]
    census, records = census_of(originals + [shops.noisy(shop, rng) for shop in originals])
    rows, part = Search.of(census, parts).routes(records)

    is_there = np.zeros((len(records), parts), bool)
    is_there[rows, part] = True
    assert (is_there[:3000] & is_there[3000:]).any(axis=1).mean() > 0.99
    assert is_there.sum(axis=1).max() <= ROUTES and is_there.sum(axis=0).max() < 2 * len(rows) / parts


def test_a_serial_number_is_seen_in_a_thin_sample():
    rng = random.Random(0)
    sample = pa.array([shops.shop(rng) | {"line": line} for line in rng.sample(range(10**8), 300)])
    assert "line" not in take_survey([sample], [10**8], [None], []).layout.names
    assert "line" in take_survey([sample], [300], [None], []).layout.names
