"""Measuring a clustering, and answering its doubtful links."""

import csv
from itertools import combinations

import pytest
from click.testing import CliRunner

import gemsql
from gemsql.cli import main


def test_a_clustering_is_measured_on_every_pair(customers):
    customers.execute("CREATE TABLE known AS SELECT id, id // 10 AS cluster FROM t WHERE id < 900")
    customers.execute("CREATE TABLE found AS SELECT *, id // 21 AS cluster_id FROM t")
    ids = [key for (key,) in customers.execute("SELECT id FROM known").fetchall()]
    together, true = ({(a, b) for a, b in combinations(ids, 2) if a // size == b // size} for size in (21, 10))
    result = gemsql.evaluate(customers, "found", clusters="known")
    assert (result.found, result.wrong, result.missed) == tuple(
        map(len, (together & true, together - true, true - together))
    )
    assert {mistake.is_match for mistake in result.mistakes} == {False, True}
    assert "Put together" in result.to_html() and "Gate" not in str(result)

    customers.execute(
        "CREATE TABLE labels AS FROM (VALUES (0, 1, 1), (0, 10, 0), (20, 21, 1)) v(left_id, right_id, label)"
    )
    result = gemsql.evaluate(customers, "found", labels="labels")
    assert (result.found, result.wrong, result.missed) == (1, 1, 1)
    assert gemsql.evaluate(customers, "t", clusters="known").f1.value > 0.9


def test_a_join_needs_no_stored_model(con, truth, tmp_path):
    gemsql.register(con, models=tmp_path / "none")
    joined = set(con.execute("SELECT l.id, r.id FROM gem_join('l', 'r')").fetchall())
    con.execute(
        "CREATE TABLE known AS SELECT id, if(id % 1000 < 90, id % 1000, id) AS cluster FROM (FROM l UNION FROM flat)"
    )
    result = gemsql.evaluate(con, "l", "r", clusters="known")
    assert (result.found, result.wrong, result.missed) == tuple(
        map(len, (joined & truth, joined - truth, truth - joined))
    )
    assert str(gemsql.evaluate(con, "l", "r", labels="labels")).startswith("gem_join with no stored model")
    with pytest.raises(gemsql.GemsqlError, match="Both tables have the key 0"):
        gemsql.evaluate(con, "l", "l", clusters="known")


def test_answers_about_a_clustering_serve_as_decisions(customers, tmp_path):
    clustered, answers = tmp_path / "clustered.parquet", tmp_path / "answers.csv"
    customers.execute(f"COPY (FROM gem_dedupe('t', source := 'system')) TO '{clustered}'")
    for _ in range(2):
        arguments = ["label", str(clustered), "--source", "system", "--labels", str(answers)]
        result = CliRunner().invoke(main, arguments, input="n\ny\ns\nq\n")
        assert "decisions := " in result.stdout
    rows = list(csv.reader(answers.read_text().splitlines()))[1:]
    assert len({frozenset(row[:2]) for row in rows}) == 6
    found = dict(customers.execute(f"SELECT id, cluster_id FROM gem_dedupe('t', decisions := '{answers}')").fetchall())
    assert [str(int(found[int(a)] == found[int(b)])) for a, b, label in rows if label] == ["0", "1", "0", "1"]
