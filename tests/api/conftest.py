from importlib import resources
from pathlib import Path

import pytest

import gemsql

EXAMPLE = Path(str(resources.files("gemsql.examples") / "matching"))


def connect_with_example(store):
    con = gemsql.connect(models=store)
    for table, file in (("l", "products.csv"), ("r", "listings.json"), ("labels", "labels.csv")):
        con.execute(f"CREATE TABLE {table} AS FROM query_table(?)", [str(EXAMPLE / file)])
    return con


@pytest.fixture(scope="session")
def example():
    return EXAMPLE


@pytest.fixture
def shop(tmp_path):
    """The example as the tables l, r and labels, with an empty store."""
    with connect_with_example(tmp_path / "models") as con:
        yield con


@pytest.fixture(scope="session")
def trained_shop(tmp_path_factory):
    with connect_with_example(tmp_path_factory.mktemp("models")) as con:
        gemsql.train(con, "l", "r", labels="labels", name="shop", recipe="instant")
        yield con


@pytest.fixture(scope="session")
def lesson():
    """All that training is given. Training is seeded, so equal lessons give equal models."""
    from gemsql.api.task import read_task

    def read(con, left="l", right="r", labels="labels", left_key=None, right_key=None):
        task = read_task(con, left, right, left_key, right_key)
        known, records = task.labelled_records(task.read_labels(labels)[0]), task.corpus.encoded.records
        pairs = list(zip(known.a.tolist(), known.b.tolist(), known.is_match.tolist(), strict=True))
        return [records.cells(row) for row in range(len(records))], pairs

    return read
