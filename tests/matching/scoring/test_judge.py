"""The judge on kinds of table that are easy to get wrong, and how steady it is."""

import json
from collections import Counter
from importlib import resources

import numpy as np
import pyarrow as pa
import pytest
from worlds import People, generate
from worlds.cases import CASES, RESIDENTS, generate_case

import gemsql
from gemsql.matching.scoring import screen
from gemsql.matching.scoring.hearing import FEATURES
from gemsql.matching.scoring.judge import shipped_networks


def open_task(task):
    con = gemsql.connect()
    for side, table in enumerate(task.tables):
        renamed = table.rename_columns([f"c{side}_{n}" for n in range(table.num_columns)])
        con.register(f"t{side}", renamed.append_column("id", pa.array(range(len(table)))))
    return con


def found_pairs(task):
    con = open_task(task)
    if len(task.tables) == 2:
        return set(con.execute("SELECT l.id, r.id FROM gem_join('t0', 't1')").fetchall())
    con.execute("CREATE TABLE d AS FROM gem_dedupe('t0')")
    return set(con.execute("SELECT a.id, b.id FROM d a JOIN d b USING (cluster_id) WHERE a.id < b.id").fetchall())


def counts(task):
    """Right pairs, wrong ones, and true ones."""
    left, right, found = task.things[0], task.things[-1], found_pairs(task)
    in_right = Counter(right)
    true = sum(in_right[thing] for thing in left)
    hits = sum(left[a] == right[b] for a, b in found)
    return hits, len(found) - hits, true if len(task.tables) == 2 else (true - len(left)) // 2


@pytest.mark.parametrize("name", CASES)
def test_a_hard_kind_of_table_in_five_other_locales(name):
    case, (right, wrong, true) = CASES[name], np.transpose([counts(generate_case(name, seed)) for seed in range(5)])
    assert all(right >= case.recall * true)
    # One table has so few pairs that two wrong ones cost it three points.
    assert all((wrong <= case.wrong) | (right >= (case.precision - 0.02) * (right + wrong)))
    assert all(wrong <= case.wrong) or right.sum() >= case.precision * (right + wrong).sum()


def test_the_weights_read_todays_features_and_are_small():
    for session in (session for network in shipped_networks() for session in network.sessions):
        assert session.get_modelmeta().custom_metadata_map["features"] == json.dumps(FEATURES)
    assert (
        sum(len(file.read_bytes()) for file in (resources.files("gemsql.matching.scoring") / "weights").iterdir()) < 3e6
    )


def test_one_more_row_regroups_few_others():
    con = open_task(generate(7, family=People, is_one_table=True, rows=3000, duplicates="most", systems=3, noise=0.6))
    query = "WITH t AS (FROM t0 WHERE id < ?) SELECT cluster_id FROM gem_dedupe('t') WHERE id < 2990 ORDER BY id"
    before, after = (np.array(con.execute(query, [rows]).fetchall()) for rows in (2990, 2991))
    assert np.mean(before != after) <= 0.002


@pytest.mark.parametrize(
    "shape", [{"is_one_table": True, "duplicates": "rare"}, {"is_one_table": False, "overlap": 0.8}]
)
def test_sparing_the_easy_pairs_changes_little(monkeypatch, shape):
    task = generate(
        3, is_quiet=True, rows=4000, noise=1, typos=0.1, households=0.4, twins=0.2, ratio=1, **RESIDENTS, **shape
    )
    (right, wrong, true), heard, hear = counts(task), [], screen.hear
    monkeypatch.setattr(screen, "HEARD_IN_FULL", 1000)
    monkeypatch.setattr(screen, "hear", lambda *given: heard.append(given) or hear(*given))
    spared_right, spared_wrong, _ = counts(task)
    assert spared_wrong <= wrong + 1 + 0.01 * right
    assert spared_wrong - spared_right <= wrong - right + 1 + 0.01 * true
    assert np.isnan(heard[-1][1]).mean() < 0.5
