"""Dates in any spelling, and the columns of times that are evidence."""

import datetime as dt
import random

import pyarrow as pa
import pytest
import shops
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.records.records import normalized

SPELLINGS = [
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%-d/%-m/%y", "%Y/%m/%d", "%d-%b-%y", "%B %-d, %Y", "%-d %b %Y"),
    *("%Y-%m-%dT00:00:00Z", "%Y-%m-%d 00:00:00.000+00:00", "%-m/%-d/%Y 0:00"),
]


def normal(*values):
    return normalized(pa.array(values, pa.large_string())).to_pylist()


@settings(max_examples=200)
@given(st.dates(dt.date(1940, 1, 1), dt.date(2039, 12, 31)), st.sampled_from(SPELLINGS))
def test_every_spelling_of_a_column_gives_iso_dates(day, spelling):
    days = [day, dt.date(1999, 12, 31)]
    assert normal(*(own.strftime(spelling) for own in days)) == [own.isoformat() for own in days]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("2020-12-31T10:30:00.250000Z", "2020-12-31 10:30:00.25"),
        ("2020-12-31 10:30:00.000", "2020-12-31 10:30:00"),
        ("2020-12-31 10:30:00+02:00", "2020-12-31 10:30:00+02:00"),
        ("12/31/2020 2:10:11 PM", "2020-12-31 14:10:11"),
        ("12/31/2020 12:00:00 AM", "2020-12-31"),
        ("2020-12-31 10:30:00 UTC", "2020-12-31 10:30:00"),
        ("2020-12-31 10:30:00 +0000", "2020-12-31 10:30:00"),
        ("1/2/20 1:30", "2020-02-01 01:30"),
        ("1/1/1900", None),
        ("1/2/20 10:30", "2020-02-01 10:30"),
        *((same, same) for same in ("10.12.20", "31/31/2020", "555-12-1234", "1.2.3456.7", "mayor 1 2020", "1 2 2020")),
    ],
)
def test_times_are_kept_and_other_text_is_left_alone(value, text):
    assert normal(value) == [text]


def events(con, when):
    """Rows that only their time tells apart. Ids 50 to 249 are in both tables."""
    rng = random.Random(1)
    names = [shops.shop(rng)["name"] for _ in range(20)]
    start = dt.datetime(1970, 1, 1)
    rows = [
        {"id": n, "name": rng.choice(names), "at": start + dt.timedelta(0, rng.randrange(10**9))} for n in range(300)
    ]
    con.register("_rows", pa.Table.from_pylist(rows))
    con.execute(f"CREATE TABLE a AS SELECT id, name, {when[0]} AS born FROM _rows t WHERE id < 250")
    con.execute(f"CREATE TABLE b AS SELECT id, name, {when[1]} AS born FROM _rows t WHERE id >= 50")
    return con.execute("SELECT l.id, r.id, score FROM gem_join('a', 'b') ORDER BY ALL").fetchall()


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%dT00:00:00Z"])
def test_text_dates_give_the_same_join_and_model_as_dates(tmp_path, spelling):
    results = []
    for right in ("t.at::DATE", f"strftime(t.at, '{spelling}')"):
        con = gemsql.connect(models=tmp_path)
        joined = events(con, ("t.at::DATE", right))
        gemsql.train(con, "a", "b", recipe="instant")
        results.append((joined, con.execute("SELECT gem_score(a, b) FROM a JOIN b USING (id) ORDER BY id").fetchall()))
    assert results[0] == results[1]
    assert shops.f1([row[:2] for row in joined], {(n, n) for n in range(50, 250)}) > 0.98


@pytest.mark.parametrize("value", ["t.at", "md5(t.at::VARCHAR)::UUID"])
def test_a_time_or_uuid_that_alone_tells_rows_apart_is_evidence(value):
    con = gemsql.connect()
    assert [row[:2] for row in events(con, (value, value))] == [(n, n) for n in range(50, 250)]
    con.execute("CREATE TABLE t AS SELECT * RENAME (id AS event) FROM (FROM a UNION ALL FROM b)")
    clusters = "SELECT count(DISTINCT cluster_id) FROM gem_dedupe('t', ignore := 'event')"
    assert con.execute(clusters).fetchall() == [(300,)]


def test_times_that_two_systems_record_a_second_apart_are_evidence():
    found = events(gemsql.connect(), ("t.at", "t.at + INTERVAL 1 SECOND"))
    assert shops.f1([row[:2] for row in found], {(n, n) for n in range(50, 250)}) > 0.95


def test_members_of_one_household_are_not_duplicates():
    rng, con = random.Random(0), gemsql.connect()

    def person(home):
        first = "".join(rng.choices(shops.SYLLABLES, k=3))
        born = dt.date(1950, 1, 1) + dt.timedelta(rng.randrange(20_000))
        return {**home, "first": first, "born": born, "mail": f"{first}{rng.randrange(99)}@example.org"}

    homes = [shops.shop(rng) for _ in range(200)]
    people = [{"person": n, **person(home)} for n, home in enumerate(homes + homes[:60])]
    con.register("t", pa.Table.from_pylist(people + [shops.noisy(row, rng) for row in rng.sample(people, 40)]))
    found = con.execute("SELECT list(person) FROM gem_dedupe('t', ignore := 'person') GROUP BY cluster_id").fetchall()
    assert sum(len(set(members)) > 1 for (members,) in found) <= 2
    assert sum(len(set(members)) < len(members) for (members,) in found) >= 38
