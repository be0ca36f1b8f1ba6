"""Table functions under a memory limit that they would exceed."""

import errno
import os

import duckdb
import pyarrow as pa
import pytest
from worlds import People, generate

import gemsql
from gemsql.bindings.duckdb import batches
from gemsql.matching.scoring import screen
from gemsql.matching.search import candidates, corpus
from gemsql.runtime import spill

QUERIES = [
    "SELECT l.id, r.id, score FROM gem_join('l', 'r') ORDER BY ALL",
    "SELECT l.id, r.id, score FROM gem_join('l', 'r', within := 'half', decisions := 'decided') ORDER BY ALL",
    "FROM gem_dedupe('both', merge_on := 'code')",
    "SELECT count(*), sum(score), sum(fields[1].contribution) FROM gem_links('both')",
    "WITH c AS (FROM gem_dedupe('both')) FROM gem_golden('c')",
]


@pytest.fixture
def con(tmp_path, monkeypatch):
    """Tables of a few thousand rows are treated as large ones, and a limit of 200 MB as tight."""
    for module in (candidates, corpus, screen):
        monkeypatch.setattr(module, "LARGE", 1000)
    for module, name, value in [
        *((corpus, "SURVEYED_RECORDS", 1500), (corpus, "ROWS_AT_ONCE", 700), (screen, "HEARD_IN_FULL", 1000)),
        *((screen, "SAMPLE_PAIRS", 1500), (candidates, "INDEX_SHARE", 0.002), (spill, "SMALLEST_BYTES", 100)),
        *((spill, "MAPPED_SHARE", 0), (batches, "HELD_SHARE", 0.0005), (batches, "ROW_BYTES", 100_000)),
        (batches, "PART_BYTES", 20_000),
    ]:
        monkeypatch.setattr(module, name, value)
    con = gemsql.connect(config={"temp_directory": str(tmp_path), "memory_limit": "200GB"})
    fixed = {"rows": 2500, "overlap": 0.8, "ratio": 1, "noise": 1, "typos": 0.2, "has_code": True, "has_born": True}
    tables = generate(3, is_quiet=True, family=People, is_one_table=False, **fixed).tables
    for name, table, start in zip("lr", tables, (0, 10_000), strict=True):
        table = table.rename_columns([column.removeprefix("other_") for column in table.column_names])
        con.register("given", table.append_column("id", pa.array(range(start, start + len(table)))))
        con.execute(f"CREATE TABLE {name} AS SELECT *, hash(born) % 2 AS half, {{'tags': [code]}} AS more FROM given")
    con.execute("""CREATE TABLE "both" AS FROM l UNION ALL BY NAME FROM r;
        CREATE TABLE decided AS SELECT 1 AS left_id, 10007 AS right_id, 0 AS label""")
    return con


@pytest.mark.parametrize("query", QUERIES)
def test_the_budget_changes_no_result_and_leaves_no_file(con, query, tmp_path, monkeypatch):
    files, new_file = [], spill.Budget.new_file
    monkeypatch.setattr(spill.Budget, "new_file", lambda budget: files.append(1) or new_file(budget))
    ample = con.execute(query).fetchall()
    assert ample and not files
    con.execute("SET memory_limit = '200MB'")
    assert con.execute(query).fetchall() == ample
    assert len(files) > 10 and not os.listdir(tmp_path)


def test_documents_wait_in_files_too(con, monkeypatch):
    monkeypatch.setattr(batches, "HELD_SHARE", 0)
    monkeypatch.setattr(batches, "ROW_BYTES", 10**8)
    con.execute("""CREATE TABLE wines AS FROM (VALUES ('Fox Run', 'Merlot'), ('Long Acre', NULL)) t(estate, grape);
        CREATE TABLE notes AS SELECT 'Nobody' AS estate, '' AS text FROM range(5000)
        UNION ALL SELECT 'Long Acre', 'Long Acre grows the grape Merlot.'; SET memory_limit = '200MB'""")
    assert con.execute("SELECT grape FROM thor_enrich('wines', 'notes')").fetchall() == [("Merlot",)] * 2


def test_a_full_disk_is_named_and_the_connection_goes_on(con, tmp_path, monkeypatch):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    con.execute("SET memory_limit = '200MB'")
    with monkeypatch.context() as patch:
        patch.setattr(spill.Budget, "new_file", lambda _: open("/dev/full", "wb", buffering=0))  # noqa: SIM115
        with pytest.raises(duckdb.Error, match=f"{os.strerror(errno.ENOSPC)}. Make room there"):
            con.execute(QUERIES[0]).fetchall()
    assert con.execute(QUERIES[0]).fetchall() and not os.listdir(tmp_path)


@pytest.mark.parametrize(("setting", "limit"), [("953.5 MiB", 953.5 * 2**20), ("2.0 GiB", 2**31), ("0 bytes", 0)])
def test_duckdbs_limit_is_read(setting, limit):
    assert spill.Budget.of(setting, "folder").limit == limit
    assert spill.Budget.of(setting, "") is spill.Budget.of("Unlimited", "folder") is None
