"""What a stored model makes of rows that it never saw."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds.cases import CASES, generate_case

import gemsql
from gemsql.matching.compare.field_kinds import FieldKinds
from gemsql.matching.compare.word_evidence import BUCKET_BITS, Lexicon
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records
from gemsql.values.kinds import TEXT, quantity

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from people import two_tables

NO_WORDS = np.zeros(2**BUCKET_BITS, np.uint8)
LEXICON = Lexicon(FieldKinds([TEXT], np.empty(0), [quantity.KIND]), np.ones((1, 1), np.float32), NO_WORDS, NO_WORDS)


def records_of(*texts):
    return build_records(rows_of(pa.array(texts, pa.string())).leaves, len(texts), {(): 0}, 1)


@pytest.mark.parametrize("name", ["flats", "dense variants", "sparse variants", "invoice numbers"])
def test_a_model_with_no_labels_tells_neighbours_apart_on_its_own_rows_and_on_new_ones(tmp_path, name):
    task, con = generate_case(name, 0, rows=1000), gemsql.connect(models=tmp_path)
    left, right, is_one = task.things[0], task.things[-1], len(task.tables) == 1
    for half in (0, 1):
        for side, table, things in (("l", task.tables[0], left), ("r", task.tables[-1], right)):
            con.register(side, table.append_column("id", pa.array(range(len(table)))).filter(things % 2 == half))
        if not half:
            gemsql.train(con, "l", None if is_one else "r")
        found = con.execute("SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r)" + " AND l.id <> r.id" * is_one)
        is_right = [left[a] == right[b] for a, b in found.fetchall()]
        true = sum(np.sum(right == thing) - is_one for thing in left[left % 2 == half])
        assert np.mean(is_right) >= CASES[name].precision
        assert sum(is_right) >= CASES[name].recall * true


def test_names_that_training_never_saw_are_not_taken_for_rare(tmp_path):
    con = gemsql.connect(models=tmp_path)
    for rows, land in ((2000, 0), (6000, 1)):
        for side, table in zip("lr", two_tables(rows, land, land=land), strict=True):
            con.register(side, table)
        if not land:
            gemsql.train(con, "l", "r", ignore=["person"], recipe="instant")
    is_right = np.array(con.execute("SELECT l.person = r.person FROM l JOIN r ON gem_match(l, r)").fetchall())
    assert is_right.mean() > 0.98
    assert is_right.sum() > 0.98 * 4800


@pytest.mark.parametrize(
    ("one", "other", "feature", "value"),
    [
        ("bottle 1 l", "bottle 1000ml", "agreeing_cells", 1),
        ("phone 64GB", "phone 128 GB", "replaced_quantities", 1),
        ("flat 2 elm road", "flat 3 elm road", "replaced_codes", 1),
        ("flat 2 elm road", "apt 2 elm rd", "lacked_words", 0),
        ("inv 1220", "inv 1221", "slipped_codes", 1),
        ("kettle new", "kettle", "replaced_words", 0),
        ("kettle red", "kettle blue", "replaced_words", 1),
    ],
)
def test_a_slip_is_told_from_a_substitution(one, other, feature, value):
    (features,) = LEXICON.compare(records_of(one, other), np.array([0]), np.array([1]))
    assert features[LEXICON.names.index(f"words.a.{feature}")] == value


@given(st.lists(st.text("ab 12.,lgx日", max_size=14), min_size=2, max_size=6))
def test_a_pairs_words_read_the_same_in_any_batch(texts):
    a, b = np.triu_indices(len(texts), 1)
    for i, j, together in zip(a, b, LEXICON.compare(records_of(*texts), a, b), strict=True):
        assert (LEXICON.compare(records_of(texts[i], texts[j]), np.array([0]), np.array([1])) == together).all()
