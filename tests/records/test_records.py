"""Records of every kind, and the text that they become."""

import json

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

import gemsql
from gemsql.errors import GemsqlError
from gemsql.matching.compare.features import Comparison, compare
from gemsql.matching.search.encoded import encode
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records

SHARED = gemsql.connect()
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def records_of(values, kind=None):
    return build_records(rows_of(pa.array(values, kind)).leaves, len(values), {(): 0}, 1)


def texts(values, kind=None):
    records = records_of(values, kind)
    return [records.cells(row)[0] for row in range(len(values))]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("  Café \t ZOË  ", "cafe zoe"),
        ("Straße", "strasse"),
        ("ＡＢＣ１２", "abc12"),
        ("МОСКВА", "москва"),
        ("مُحَمَّد", "محمد"),
        ("12,50", "12.5"),
        ("1,250", "1,250"),
        ("1995.0", "1995"),
        ("007", "007"),
        (9780142500736.0, "9780142500736"),
        (float("nan"), ""),
        (float("inf"), ""),
        ("N/A", ""),
        (" Unknown ", ""),
        ("Not available", ""),
        ("(blank)", ""),
        ("not available now", "not available now"),
        ("--", ""),
        (["a", None, "n/a", "b"], "a b"),
        ('{"b": [2, 3.50], "a": "x"}', "x 2 3.5"),
        ("{not json", "{not json"),
    ],
)
def test_normal_form(value, text):
    assert texts([value]) == [text]


@settings(max_examples=150)
@given(st.lists(st.text(max_size=20) | JSON_VALUES.map(json.dumps), min_size=1, max_size=5))
def test_a_record_reads_the_same_in_any_batch(values):
    together = encode(records_of(values, pa.string())).tokens
    for row, value in enumerate(values):
        assert texts([value], pa.string())[0] == texts(values, pa.string())[row]
        alone = encode(records_of([value], pa.string())).tokens
        assert alone.ids.tolist() == together.ids[together.offsets[row] : together.offsets[row + 1]].tolist()


@settings(max_examples=200)
@given(*[st.text("abc", min_size=1, max_size=64)] * 2)
def test_edit_similarity_agrees_with_rapidfuzz(a, b):
    encoded, zero = encode(records_of([a, b])), np.zeros(1, np.int64)
    comparison = Comparison(zero, zero, np.zeros((1, 4), np.int64))
    features = compare(comparison, encoded, encoded, zero, zero + 1)
    assert features[0, comparison.names.index("link0.edit")] == pytest.approx(Indel.normalized_similarity(a, b))


@pytest.mark.parametrize(
    ("value", "serialized"),
    [
        ("{'title': 'Joins', 'year': 2003, 'venue': NULL}", "[COL] title [VAL] Joins [COL] year [VAL] 2003"),
        (
            "{'tags': ['a', 'b'], 'at': {'x': 1, 'y': 2}}",
            "[COL] tags [VAL] a b [COL] at [VAL] [COL] x [VAL] 1 [COL] y [VAL] 2",
        ),
        ("MAP {'k': 'v'}", "[COL] k [VAL] v"),
        ("""{'doc': '{"k": "é"}'}""", "[COL] doc [VAL] [COL] k [VAL] é"),
        ("'plain text'", "plain text"),
        ("NULL", None),
    ],
)
def test_serialization(value, serialized):
    assert gemsql.connect().execute(f"SELECT gem_serialize({value})").fetchall() == [(serialized,)]


def test_every_duckdb_type_can_be_matched(tmp_path):
    con = gemsql.connect(models=tmp_path)
    con.execute(
        "CREATE VIEW t AS SELECT row_number() OVER () AS id, *, {'k': varchar}::VARIANT AS v FROM test_all_types()"
    )
    assert con.execute("SELECT l.id, r.id FROM gem_join('t', 't') ORDER BY 1").fetchall() == [(1, 1), (2, 2)]
    gemsql.train(con, "t", "t", recipe="instant")
    assert con.execute("SELECT a.id, b.id FROM t a JOIN t b ON gem_match(a, b) ORDER BY 1").fetchall() == [
        (1, 1),
        (2, 2),
    ]


@pytest.mark.parametrize(
    "right",
    [
        "{'phones': phones, 'TITLE': title, 'extra': 'x', 'place': place}",
        "{'title': title, 'place': place::JSON::STRUCT(town VARCHAR, street VARCHAR), 'phones': phones[1]}",
        "{'title': title, 'place': place::JSON::MAP(VARCHAR, VARCHAR), 'phones': phones}",
        "{'title': title::VARIANT, 'place': place::JSON::VARIANT, 'phones': phones}",
        "to_json(r)",
    ],
)
def test_reordered_added_and_retyped_columns_change_nothing(con, right):
    query = "SELECT gem_score({}, model := 'shops') FROM l, r ORDER BY l.id, r.id"
    expected = con.execute(query.format("l, r")).fetchall()
    assert con.execute(query.format(f"l, {right}")).fetchall() == expected
    assert con.execute(query.format(f"{right}, l")).fetchall() == expected


@settings(max_examples=40)
@given(
    st.lists(st.tuples(*[st.none() | st.lists(st.none() | st.text("a\0\1", max_size=2), max_size=2)] * 2), max_size=30)
)
def test_rows_share_a_key_only_when_they_are_equal(values):
    kind = pa.list_(pa.string())
    rows = pa.table({name: pa.array([row[n] for row in values], kind) for n, name in enumerate("ab")})
    keys = SHARED.register("t", rows).execute("SELECT count(DISTINCT _gem_key(t)) FROM t").fetchall()
    assert keys == [(len(set(map(repr, values))),)]


def test_the_time_zone_does_not_change_a_value():
    con, found = gemsql.connect(), []
    for zone in ("UTC", "Asia/Tokyo"):
        con.execute(f"SET TimeZone = '{zone}'")
        found += texts(con.sql("SELECT TIMESTAMPTZ '2024-05-01 23:30:00+00'").to_arrow_table()[0].combine_chunks())
    assert found == ["2024-05-01 23:30:00"] * 2


def test_chinese_without_spaces_and_other_scripts_match():
    con = gemsql.connect()
    left = [
        "北京青山茶叶贸易有限公司",
        "上海蓝海机械制造有限公司",
        "ООО Северный Ветер",
        "شركة النخيل الذهبي",
        "Crêperie Océane",
    ]
    right = [
        "北京青山茶叶贸易公司",
        "蓝海机械制造有限公司（上海）",
        "северный ветер, ооо",
        "شركة النَّخيل الذهبي",
        "CREPERIE OCEANE",
    ]
    for name, values in (("a", left), ("b", right)):
        con.execute(f"CREATE TABLE {name} AS SELECT unnest(range(5)) AS id, unnest(?) AS name", [values])
    assert sorted(con.execute("SELECT l.id, r.id FROM gem_join('a', 'b')").fetchall()) == [(n, n) for n in range(5)]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("repeat('long ', 300000)", "most of them in name; the limit is 1,000,000"),
        ("repeat('[', 100) || '1' || repeat(']', 100)", "nested more than 64 levels"),
        ("repeat('[', 200000)", "nested more than 64 levels"),
    ],
)
def test_a_record_past_a_limit_is_refused(con, value, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(
            f"SELECT gem_score(struct_update(l, name := {value}), l, model := 'same') FROM l WHERE id = 0"
        ).fetchall()


def test_a_table_function_names_the_column_that_is_too_long(con):
    con.execute("CREATE VIEW t AS SELECT * REPLACE (repeat('long ', 300000) AS name) FROM l LIMIT 5")
    with pytest.raises(duckdb.Error, match="most of them in name"):
        con.execute("FROM gem_dedupe('t')").fetchall()
    assert len(con.execute("FROM gem_dedupe('t', ignore := 'name')").fetchall()) == 5


def test_too_many_columns_are_refused_before_the_table_is_gathered(con, monkeypatch):
    monkeypatch.setattr("gemsql.records.leaves.MAX_COLUMNS", 2)
    con.execute("CREATE VIEW t AS SELECT n, n AS m, if(n < 500000, 'a', error('read')) AS o FROM range(600000) t(n)")
    with pytest.raises(duckdb.Error, match="3 columns; the limit is 2"):
        con.execute("FROM gem_dedupe('t')").fetchall()


def test_too_many_columns_are_refused():
    with pytest.raises(GemsqlError, match="5,001 columns"):
        rows_of(pa.array([{f"c{n}": 1 for n in range(5001)}]))
