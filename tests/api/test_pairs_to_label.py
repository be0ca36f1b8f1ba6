import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.api.labels_file import LabelsFile
from gemsql.api.task import read_task


def pairs_in(table):
    return list(zip(table["left_id"].to_pylist(), table["right_id"].to_pylist(), strict=True))


def test_pairs_are_keys_of_their_tables_and_share_no_record(shop):
    pairs = gemsql.pairs_to_label(shop, "l", "r", count=7)
    assert pairs.schema == pa.schema({"left_id": pa.int64(), "right_id": pa.string(), "score": pa.float64()})
    assert len(set(pairs["left_id"].to_pylist())) == len(set(pairs["right_id"].to_pylist())) == 7
    known = shop.sql("FROM pairs WHERE left_id IN (SELECT id FROM l) AND right_id IN (SELECT id FROM r)")
    assert len(known.fetchall()) == 7


def test_row_order_changes_nothing(shop):
    shuffled = [shop.sql(f"FROM {table} ORDER BY hash(id)") for table in "lr"]
    assert gemsql.pairs_to_label(shop, *shuffled).equals(gemsql.pairs_to_label(shop, "l", "r"))


@pytest.mark.parametrize("label", [1, 0, None])
def test_answered_and_skipped_pairs_do_not_come_back(shop, label):
    first = gemsql.pairs_to_label(shop, "l", "r")
    second = gemsql.pairs_to_label(
        shop, "l", "r", labels=first.append_column("label", pa.array([label] * 10, pa.int8()))
    )
    assert len(second) == 10
    assert not set(pairs_in(first)) & set(pairs_in(second))


def test_one_table_never_pairs_a_row_with_itself(shop):
    pairs = pairs_in(gemsql.pairs_to_label(shop, "l"))
    assert len({key for pair in pairs for key in pair}) == 20


def test_a_single_row_has_no_pairs(shop):
    assert len(gemsql.pairs_to_label(shop, shop.sql("FROM l LIMIT 1"))) == 0


@pytest.mark.parametrize(("key", "message"), [("NULL", "no id in 1 of its rows"), ("2", "id = '2' on several rows")])
def test_keys_must_name_every_row(shop, key, message):
    shop.execute(f"UPDATE l SET id = {key} WHERE id = 1")
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.pairs_to_label(shop, "l", "r")


def test_apostrophes_and_hashes_in_keys_are_not_quotes_or_comments(shop, tmp_path):
    table = pa.table({"id": ["0", "=", "0'", "#1"], "name": list("abcd")})
    task = read_task(shop, table, table, None, None)
    file = LabelsFile(task, tmp_path / "labels.csv")
    for row in range(4):
        file.add(row, 0, True)
    assert task.read_labels(tmp_path / "labels.csv")[0].left.tolist() == [0, 1, 2, 3]


KEYS = (
    st.text("a07,;\"'=+-@# \né|\\", min_size=1, max_size=5).map(str.strip).filter(lambda key: key[:1] not in ("", "'"))
)


@settings(max_examples=25)
@given(st.lists(KEYS, min_size=2, max_size=5, unique=True), st.data())
def test_any_answers_are_read_back_as_given(trained_shop, keys, data):
    table = pa.table({"id": keys, "name": keys})
    task = read_task(trained_shop, table, table, None, None)
    answers = [data.draw(st.sampled_from([True, False, None])) for _ in keys]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.csv"
        for row, answer in enumerate(answers):
            file = LabelsFile(task, path)
            file.add(row, 0, answer)
            file.add(row, 1, True)
            assert file.undo() == (row, 1)
        again = LabelsFile(task, path)
    read = dict(zip(again.answered.left.tolist(), again.answered.is_match.tolist(), strict=True))
    assert read | dict.fromkeys(again.skipped.left.tolist()) == dict(enumerate(answers))
