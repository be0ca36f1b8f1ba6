"""gem_join's how, top, within and decisions."""

from collections import Counter

import duckdb
import pytest


def pairs(con, options="", tables="'l', 'flat'"):
    return {
        (a, b): s for a, b, s in con.execute(f"SELECT l.id, r.id, score FROM gem_join({tables}{options})").fetchall()
    }


def test_left_and_full_keep_the_rows_without_a_partner(con):
    inner = pairs(con)
    alone_left = {(n, None): None for n in set(range(120)) - {a for a, _ in inner}}
    alone_right = {(None, n): None for n in set(range(1000, 1120)) - {b for _, b in inner}}
    assert alone_left and alone_right
    assert pairs(con, ", how := 'left'") == inner | alone_left
    assert pairs(con, ", how := 'FULL'") == inner | alone_left | alone_right
    con.execute("DELETE FROM flat")
    assert len(pairs(con, ", how := 'full', top := 2, within := 'town'")) == 120


@pytest.mark.parametrize("top", [1, 3, 20])
def test_top_gives_each_left_row_its_best_whatever_the_threshold(con, top):
    con.execute("INSERT INTO flat SELECT flat.* REPLACE (2000 + range AS id) FROM flat, range(25) WHERE id = 1000")
    found = pairs(con, f", top := {top}, threshold := 0.99, cardinality := 'one_to_one'")
    assert Counter(a for a, _ in found) == dict.fromkeys(range(120), top)
    assert sum((n, 1000 + n) in found for n in range(1, 90)) >= 87


@pytest.mark.parametrize("ignored", ["[]", "['branch', 'site']"])
def test_within_finds_the_match_in_its_own_block_among_many_copies(con, ignored):
    con.execute("""
        CREATE TABLE a AS SELECT l.* REPLACE (id + 10000 * range AS id), range AS branch
        FROM l, range(25) WHERE id < 20;
        CREATE TABLE b AS SELECT flat.* REPLACE (id + 10000 * range AS id), nullif(range, 0)::VARCHAR AS site
        FROM flat, range(25) WHERE id < 1020""")
    found = pairs(con, f", within := [['branch', 'site']], ignore := {ignored}", "'a', 'b'")
    assert all(a // 10000 == b // 10000 != 0 for a, b in found)
    assert sum(b - a == 1000 for a, b in found) >= 0.95 * 20 * 24


@pytest.mark.parametrize("options", ["", ", cardinality := 'one_to_one'", ", model := 'same'", ", top := 1"])
def test_decisions_are_obeyed_through_chains(con, options):
    con.execute("""CREATE TABLE d AS FROM (VALUES
        (0, 1000, 0), (1, 1100, 1), (100, 1101, 1), (101, 1101, 1), (101, 1102, 1),
        (2, 1103, 0), (3, 1103, 1), (3, 1002, 1)
    ) v(left_id, right_id, label)""")
    found = pairs(con, f", decisions := 'd'{options}")
    assert (0, 1000) not in found and (2, 1002) not in found
    assert found[1, 1100] == 1 and (4, 1004) in found
    assert "top" in options or found[100, 1102] == 1
    assert "one_to_one" not in options or (1, 1001) not in found


def test_decisions_follow_the_tables_when_a_model_reads_them_the_other_way_round(con):
    con.execute("CREATE TABLE d AS FROM (VALUES (1000, 0, 0), (1100, 1, 1)) v(left_id, right_id, label)")
    found = pairs(con, ", model := 'shops', decisions := 'd', how := 'left'", "'r', 'l'")
    assert {(1000, None), (1100, 1), (1004, 4)} <= set(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("how := 'outer'", "inner, left, full"),
        ("top := 0", "top must be from 1 to 100"),
        ("within := ['nope']", "no column 'nope'"),
        ("within := [['id', 'name']]", "cannot compare the left 'id' with the right 'name'"),
        ("within := [['id', 'name', 'town']]", "within takes columns"),
        ("left_key := 'nope'", "no column 'nope'"),
        ("decisions := 'd'", "1 and 1002 differ, but also that 1 = 1001 = 2 = 1002"),
    ],
)
def test_bad_options_name_the_cause(con, options, message):
    con.execute("""CREATE TABLE d AS FROM (VALUES (1, 1001, 1), (2, 1001, 1), (2, 1002, 1), (1, 1002, 0))
        v(left_id, right_id, label)""")
    with pytest.raises(duckdb.Error, match=message):
        pairs(con, f", {options}")
