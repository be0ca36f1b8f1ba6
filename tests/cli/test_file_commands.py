"""From files to a checked result: join, dedupe, enrich, index and search."""

import shlex
import shutil
from importlib import resources
from pathlib import Path

import duckdb
import pytest
from worlds.cases import generate_case

import gemsql

ENRICHMENT = resources.files("gemsql.examples") / "enrichment"


def rows_of(path):
    source = f"gem_sheet('{path}')" if path.endswith(".xlsx") else f"'{path}'"
    return gemsql.connect().sql(f"FROM {source}").to_arrow_table().to_pylist()


def test_a_join_writes_flat_columns_and_a_summary_of_three_lines(cli):
    cli("sql", "FROM 'products.csv'", "-o", "products.xlsx")
    result = cli("join", "products.xlsx", "listings.json", "-o", "matched.xlsx", "--report", "report.html")
    rows, (found, doubts, step) = rows_of("matched.xlsx"), result.stderr.splitlines()
    expected = cli("sql", "SELECT l.id, r.id, score FROM gem_join('products.csv', 'listings.json')").stdout.splitlines()
    assert {f"{row['left_id']},{row['right_id']},{float(row['score'])}" for row in rows} == set(expected[1:])
    assert "offer.price" in rows[0]
    assert found.startswith(f"Matched {len({row['left_id'] for row in rows})} of 63 rows of products.xlsx with")
    assert "doubtful" in doubts and step.startswith("Next: ")
    assert cli("sql", "SELECT count(*) AS n FROM 'matched.xlsx'").stdout == f"n\n{len(rows)}\n"


def test_files_without_a_key_can_be_reviewed_and_the_answers_are_obeyed(cli):
    cli("sql", "SELECT * EXCLUDE id FROM 'products.csv'", "-o", "a.xlsx")
    cli("sql", "SELECT title FROM 'listings.json'", "-o", "b.csv")
    step = cli("label", "a.xlsx", "b.csv", "--labels", "decisions.csv", input="y\nq\n").stdout.splitlines()
    again = next(shlex.split(line)[1:] for line in step if line.strip().startswith("gemsql join"))
    cli("sql", "FROM 'a.xlsx' ORDER BY ALL DESC", "-o", "sorted.xlsx")
    shutil.move("sorted.xlsx", "a.xlsx")
    cli(*again, "-o", "yes.csv")
    Path("decisions.csv").write_text(Path("decisions.csv").read_text().replace(",1\n", ",0\n"))
    cli(*again, "-o", "no.csv")
    sure = [
        {(row["name"], row["title"]) for row in rows_of(name) if row["score"] >= least}
        for name, least in (("yes.csv", 1), ("no.csv", 0))
    ]
    assert len(sure[0] - sure[1]) == 1


def test_the_key_of_a_row_without_one_never_changes():
    from gemsql.inputs.content_keys import content_keys

    rows = duckdb.sql("SELECT t FROM (VALUES ('Ann Lee', 7), ('ANN LEE', 7)) t(name, n)").to_arrow_table()[0].chunk(0)
    assert content_keys(rows).to_pylist() == ["row-70616821944962", "row-70616821944962-2"]


def test_dedupe_writes_golden_records_of_a_table_without_a_key(cli):
    task = generate_case("households", 0)
    duckdb.from_arrow(task.tables[0]).write_csv("people.csv")
    result = cli("dedupe", "people.csv", "-o", "clustered.csv", "--golden", "golden.parquet")
    clustered, golden = rows_of("clustered.csv"), rows_of("golden.parquet")
    assert f"Found {len(golden)} entities in {len(clustered)} rows" in result.stderr
    assert sorted(row for entity in golden for row in entity["members"]) == list(range(1, len(clustered) + 1))
    assert all(
        clustered[row - 1]["cluster_id"] == entity["cluster_id"] for entity in golden for row in entity["members"]
    )
    assert len(golden) == pytest.approx(len(set(task.things[0])), rel=0.03)


def test_enrich_says_what_it_filled(cli):
    tables = ENRICHMENT / "plants.json", ENRICHMENT / "notes.csv"
    result = cli("enrich", *tables, "-o", "filled.parquet", "--report", "report.html")
    before, after = (
        sum(cell is None for row in rows_of(str(f)) for cell in row.values()) for f in (tables[0], "filled.parquet")
    )
    assert f"Filled {before - after} of " in result.stderr and after < before
    assert "Fill rate" in Path("report.html").read_text()


def test_a_file_is_looked_up_row_by_row(cli):
    cli("index", "products.csv", "--name", "shop", "--report", "index.html")
    cli("sql", "SELECT id AS key, name FROM 'products.csv' WHERE id < 6 UNION ALL SELECT 99, 'qqq'", "-o", "new.xlsx")
    result = cli("search", "shop", "new.xlsx", "-o", "found.csv", "--report", "found.html")
    assert [(row["left_key"], row["right_key"]) for row in rows_of("found.csv")] == [
        *zip(range(1, 6), range(1, 6), strict=True),
        (99, None),
    ]
    assert "of 6 records" in result.stderr and "Taken for" in Path("index.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "products.csv", "--force"], "is an input"),
        (["-o", "labels.csv"], "already exists"),
        (["--report", "page.html"], "is not a report"),
        (["--within", "colour"], "The left table 'products.csv' has no column 'colour'"),
    ],
)
def test_nothing_is_lost_to_a_mistake(cli, options, message):
    Path("page.html").write_text("<p>Mine</p>")
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    assert message in cli("join", "products.csv", "listings.json", *options, code=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_a_misspelt_argument_is_named(cli):
    query = (
        "SELECT struct_pack(odd := 1) FROM gem_join('products.csv', 'listings.json', how := 'left', treshold := 0.4)"
    )
    assert "gem_join has no argument 'treshold'. Did you mean 'threshold'?" in cli("sql", query, code=1).stderr
