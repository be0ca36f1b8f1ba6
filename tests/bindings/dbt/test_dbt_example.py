import gemsql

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

    assert project.rows("SELECT members FROM payee_master WHERE len(members) > 1") == [
        ([1, 16],),
        ([4, 26],),
        ([8, 22],),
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


def test_entities_keep_their_ids_over_three_runs(project):
    header, *payees = (project.folder / "seeds/payees.csv").read_text().splitlines(keepends=True)

    def run(*ids):
        project.write({"seeds/payees.csv": header + "".join(payees[n - 1] for n in ids)})
        assert statuses(project.build("--select", "+payee_entities")) == {"success"}
        return dict(project.rows("SELECT id, cluster_id FROM payee_entities"))

    # 1, 4 and 8 arrive after their duplicates, and then 16, after which its entity is named, leaves.
    first = run(*range(9, 27))
    assert first == {n: n for n in range(9, 27)}
    second = run(*range(1, 27))
    assert second == {n: n for n in range(1, 27)} | {1: 16, 4: 26, 8: 22}
    assert run(*range(1, 16), *range(17, 27)) == {n: cluster for n, cluster in second.items() if n != 16}


def test_the_entity_macros(project):
    with gemsql.connect(models=project.folder / "gem_models") as con:
        gemsql.index(con, project.folder / "seeds/payees.csv", name="payees")
    models = {
        "split": "gemsql.dedupe(ref('payees'), decisions=ref('answers'), previous=ref('payee_clusters'))",
        "why": "gemsql.links(ref('payees'), decisions=ref('answers'), split_on='telephone', meaning=false)",
        "changed": "gemsql.changes(ref('payee_clusters'), ref('split'))",
        "best": "gemsql.golden(ref('split'), together=[['address', 'telephone']])",
        "nearest": "gemsql.join(ref('payees'), ref('suppliers'), how='left', top=1, meaning=false)",
        "looked_up": "gemsql.search(ref('payees'), 'payees')",
    }
    project.write({f"models/{name}.sql": f"{{{{ {call} }}}}" for name, call in models.items()})
    project.write({"seeds/answers.csv": "left_id,right_id,label\n1,16,0\n"})
    assert statuses(project.build("--select", *(f"+{name}" for name in models))) == {"success"}
    assert project.rows("FROM changed ORDER BY 1") == [(1, "split", [1]), (16, "split", [1])]
    assert project.rows("SELECT same_cluster, reason FROM why WHERE (left_id, right_id) = (1, 16)") == [
        (False, "decision")
    ]
    assert [len(project.rows(f"FROM {name}")) for name in ("best", "nearest", "looked_up")] == [24, 26, 26]
    assert project.rows("SELECT right_id FROM looked_up WHERE left_id = 2") == [(2,)]
