"""JupySQL runs each cell on a new cursor."""

import sys

import duckdb
import pytest

import gemsql

QUERY = "WITH t(name) AS (VALUES ('Ann'), ('ANN'), ('Bo')) SELECT count(DISTINCT cluster_id) FROM gem_dedupe('t')"


def test_a_jupysql_cell_has_the_functions(monkeypatch):
    # JupySQL cannot be imported beside a PySpark that lacks the libraries of Spark Connect.
    monkeypatch.setitem(sys.modules, "pyspark.sql.connect.dataframe", None)
    from sql.connection import DBAPIConnection

    notebook = DBAPIConnection(gemsql.connect(), alias="gemsql")
    assert [notebook.raw_execute(QUERY).fetchall() for _ in range(2)] == [[(2,)]] * 2


def test_other_connections_cursors_are_left_alone():
    gemsql.connect()
    with pytest.raises(duckdb.CatalogException):
        duckdb.connect().cursor().execute(QUERY)
