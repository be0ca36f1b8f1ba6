MATCHES = {n: f"S{n:02}" for n in range(1, 25) if n not in (9, 14, 18)} | {16: "S01", 22: "S08", 26: "S04"}
INCREMENTAL = "FROM payee_suppliers_incremental ORDER BY ALL"


def statuses(results):
    return {str(result.status) for result in results.values()}


def test_build_matches_deduplicates_and_enriches(project):
    assert statuses(project.build()) == {"success", "pass"}

    assert project.rows("SELECT left_id, right_id FROM payee_suppliers ORDER BY 1") == sorted(MATCHES.items())
    assert [row[:2] for row in project.rows(INCREMENTAL)] == [(n, MATCHES.get(n)) for n in range(1, 27)]
    assert all((supplier is None) == (score is None) for _, supplier, score in project.rows(INCREMENTAL))
    duplicates = project.rows("SELECT id, cluster_id FROM payee_clusters WHERE id <> cluster_id ORDER BY 1")
    assert duplicates == [(16, 1), (22, 8), (26, 4)]
    assert project.rows("FROM products_filled WHERE product >= 'G' ORDER BY 1") == [
        ("Glenwick table", "walnut", "black"),
        ("Harlin chair", "steel", "red"),
        ("Ivermay cabinet", "pine", "blue"),
        ("Jessamy mirror", "glass", "silver"),
    ]

    columns = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal ORDER BY ALL"
    built = project.rows(columns)
    assert statuses(project.build("--empty", "--full-refresh")) == {"success", "pass"}
    assert project.rows(columns) == built
    for table in ("payee_suppliers", "payee_suppliers_incremental", "payee_clusters", "products_filled"):
        assert project.rows(f"FROM {table}") == []


def test_incremental_run_matches_only_new_rows_and_equals_a_full_refresh(project):
    payees = (project.folder / "seeds/payees.csv").read_text()
    selection = "--select", "+payee_suppliers_incremental"
    project.write({"seeds/payees.csv": "".join(payees.splitlines(keepends=True)[:16])})
    project.build(*selection)
    assert len(project.rows(INCREMENTAL)) == 15

    project.write({"seeds/payees.csv": payees})
    second = project.build(*selection)["payee_suppliers_incremental"]
    incremental = project.rows(INCREMENTAL)
    assert second.adapter_response["rows_affected"] == 11

    assert statuses(project.build(*selection, "--full-refresh")) == {"success"}
    assert project.rows(INCREMENTAL) == incremental
