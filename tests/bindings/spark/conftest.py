import os
import sys

import pytest

import gemsql


@pytest.fixture(scope="package")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        # Compiling code well takes longer than these jobs do.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.session.timeZone": "Asia/Tokyo",
        # Several partitions, and batches that end in the middle of a task's rows.
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "170",
        # The executors can read no model of their own: they must be sent all that they need.
        "spark.executorEnv.HF_HUB_CACHE": str(tmp_path_factory.mktemp("no_downloads")),
        "spark.executorEnv.HF_HUB_OFFLINE": "1",
    }
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def con(tmp_path):
    with gemsql.connect(models=tmp_path) as connection:
        yield connection


@pytest.fixture
def frame(spark, con, tmp_path):
    """A DuckDB table as a DataFrame of two partitions."""

    def read(name):
        file = str(tmp_path / f"{name}.parquet")
        con.table(name).write_parquet(file)
        return spark.read.parquet(file).repartition(2)

    return read


@pytest.fixture
def in_parts(monkeypatch):
    """So small a task that these tables take the route of very large ones."""
    monkeypatch.setattr("gemsql.bindings.spark.tasks.RECORDS_PER_TASK", 150)
