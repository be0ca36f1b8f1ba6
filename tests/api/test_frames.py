"""gemsql.join, gemsql.dedupe and gemsql.enrich."""

from importlib import resources

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gemsql

EXAMPLES = resources.files("gemsql.examples")
PRODUCTS, LISTINGS = str(EXAMPLES / "matching/products.csv"), str(EXAMPLES / "matching/listings.json")
PLANTS, NOTES = str(EXAMPLES / "enrichment/plants.json"), str(EXAMPLES / "enrichment/notes.csv")
KINDS = {
    pd.DataFrame: lambda rows: rows.df(),
    pl.DataFrame: lambda rows: rows.pl(),
    pa.Table: lambda r: r.to_arrow_table(),
}


@pytest.fixture(scope="module")
def con():
    return gemsql.connect()


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False) if isinstance(frame, pd.DataFrame) else pa.table(frame)


@pytest.mark.parametrize("kind", [*KINDS, str])
def test_a_join_has_the_pairs_of_sql_in_the_callers_kind_of_frame(con, kind):
    left, right = (path if kind is str else KINDS[kind](con.sql(f"FROM '{path}'")) for path in (PRODUCTS, LISTINGS))
    joined = gemsql.join(left, right, how="full", ignore="offer.seller")
    assert isinstance(joined, pa.Table if kind is str else kind)
    expected = (
        f"SELECT l.id, r.id, score FROM gem_join('{PRODUCTS}', '{LISTINGS}', how := 'full', ignore := 'offer.seller')"
    )
    found = arrow(joined).select(["left_id", "right_id", "score"])
    assert set(zip(*found.to_pydict().values(), strict=True)) == set(con.sql(expected).fetchall())
    assert pa.types.is_integer(found["left_id"].type)


def test_pandas_keeps_its_index_and_its_types(con):
    left = con.sql(f"FROM '{PRODUCTS}'").df().set_index("id").astype({"brand": "category"}).assign(score=np.int8(3))
    right = con.sql(f"SELECT 2**62 + row_number() OVER () AS n, id, title FROM '{LISTINGS}'").df().set_index("id")
    right["n"] = 2**62 + np.arange(len(right))
    joined = gemsql.join(left, right, how="left", cardinality="one_to_one", ignore=["n"])
    assert joined.index.equals(left.index) and joined.index.name == "id"
    pd.testing.assert_frame_equal(joined.iloc[:, : left.shape[1]], left.rename(columns={"score": "left_score"}))
    found = joined.dropna(subset="score")
    assert len(found) < len(joined) and found["n"].tolist() == right["n"][found["right_id"]].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_dedupe_adds_a_column_to_the_same_rows(con, kind):
    rows = con.sql(f"FROM '{PRODUCTS}' UNION ALL SELECT * REPLACE (id + 100 AS id) FROM '{PRODUCTS}' WHERE id < 9")
    frame, expected = KINDS[kind](rows), rows.query("t", "FROM gem_dedupe('t')").to_arrow_table()
    if kind is pd.DataFrame:
        frame.index = ["x"] * len(frame)
    clustered = gemsql.dedupe(frame)
    assert isinstance(clustered, kind) and len(frame.columns) + 1 == len(clustered.columns)
    assert arrow(clustered)["cluster_id"].to_pylist() == expected["cluster_id"].to_pylist()
    assert kind is not pd.DataFrame or clustered.drop(columns="cluster_id").equals(frame)


@pytest.mark.parametrize("kind", KINDS)
def test_enrich_fills_a_copy_as_sql_does(con, kind):
    frame = KINDS[kind](con.sql(f"FROM '{PLANTS}'"))
    before, filled = arrow(frame).to_pylist(), gemsql.enrich(frame, NOTES)
    expected = con.sql(f"FROM thor_enrich('{PLANTS}', '{NOTES}')").to_arrow_table().to_pylist()
    assert arrow(filled).to_pylist() == expected != before == arrow(frame).to_pylist()
    assert arrow(filled).schema == arrow(frame).schema


def test_an_empty_pandas_column_is_filled_as_text():
    table = pd.DataFrame({"town": [np.nan, np.nan]}, pd.Index(["Fox Run Cider", "Alder Mill"], name="firm"))
    texts = ["Fox Run Cider is based in Hereford.", "Alder Mill is based in Kendal."]
    filled = gemsql.enrich(table, pd.DataFrame({"firm": table.index, "text": texts}))
    assert filled["town"].to_dict() == {"Fox Run Cider": "Hereford", "Alder Mill": "Kendal"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"key": "code"}, "The table has no column 'code'"), ({"previous": "gone.csv"}, "neither a table nor a file")],
)
def test_bad_input_raises_our_own_error(arguments, message):
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.dedupe(pl.DataFrame({"name": ["Ann Lee", "Bo Tan"]}).lazy(), **arguments)
