import shutil

VIEW, EPHEMERAL = "{{ config(materialized='view') }}", "{{ config(materialized='ephemeral') }}"
RENAMED = """ select id as "payee's ""no"".", * exclude (id), 1 as l, 2 as score from {{ ref('payees') }}"""
KEY = """left_key="payee's \\"no\\".\""""


def use_models(project, models):
    shutil.rmtree(project.folder / "models")
    (project.folder / "models").mkdir()
    project.write({f"models/{name}": text for name, text in models.items()})


def test_macros_read_views_and_ephemeral_models_with_any_names(project):
    (project.folder / "gem_models").rename(project.folder / "elsewhere")
    profile = (project.folder / "profiles.yml").read_text()
    project.write({"profiles.yml": profile.replace("bindings.dbt}", "bindings.dbt, config: {models: elsewhere}}")})
    sides = "ref('renamed'), ref('supplier_view')"
    use_models(
        project,
        {
            "renamed.sql": EPHEMERAL + RENAMED,
            "supplier_view.sql": VIEW + "from {{ ref('suppliers') }}",
            "known.sql": EPHEMERAL + "select 'color' as column_name, 'red' as value",
            "joined.sql": "{{ gemsql.join(" + f"{sides}, {KEY}, model='suppliers', ignore='score'" + ") }}",
            "matched.sql": "{{ gemsql.match(" + f"{sides}, {KEY}, threshold=0.6" + ") }}",
            "by_hand.sql": "select p.id, s.id as supplier, gem_score(p, s) "
            "from {{ ref('payees') }} p join {{ ref('supplier_view') }} s on gem_match(p, s, threshold := 0.6)",
            "clusters.sql": "{{ gemsql.dedupe(ref('renamed'), " + KEY.removeprefix("left_") + ") }}",
            "evidence.sql": "{{ gemsql.extract(ref('products'), ref('product_sheets'), seeds=ref('known'), "
            "columns=['color'], text='TEXT') }}",
            "estates.sql": "{{ config(post_hook=\"comment on column {{ this }}.c2 is 'grape'\") }}"
            "select 'Fox Run' as estate, null::text as c1, null::text as c2, null::text as c3",
            "visits.sql": "select 'Fox Run' as estate, unnest([2019, 2024]) as year, "
            "unnest(['The winemaker is Ida Voss.', 'The winemaker is Tom Reyes. Its grape is Merlot.']) as text",
            "verdicts.sql": "select 'Fox Run' as subject, 'c3' as column_name, 'kept' as value, true as label",
            "read.sql": "{{ gemsql.enrich(ref('estates'), ref('visits'), as_of='year', decisions=ref('verdicts'), "
            "descriptions={'c1': \"the estate's winemaker\"}) }}",
            "in_python.py": "def model(dbt, session):\n    return session.sql(\"select gem_serialize({'a': 1}) as s\")",
        },
    )
    assert {str(result.status) for result in project.build().values()} == {"success"}

    matched = project.rows("FROM matched ORDER BY ALL")
    assert len(matched) == 22
    assert matched == project.rows("FROM by_hand ORDER BY ALL")
    assert set(project.rows("SELECT left_id, right_id FROM joined")) >= {row[:2] for row in matched}
    assert project.rows("SELECT count(DISTINCT cluster_id) FROM clusters") == [(23,)]
    harlin = project.rows(
        "SELECT value, nearest_seed FROM evidence WHERE subject ^@ 'Harlin' AND column_name = 'color'"
    )
    assert harlin == [("red", "red")]
    assert project.rows("FROM read") == [("Fox Run", "Tom Reyes", "Merlot", "kept")]
    assert project.rows("FROM in_python") == [("[COL] a [VAL] 1",)]


CHECKS = """
seeds:
  - name: payees
    data_tests:
      - gemsql.no_fuzzy_duplicates: {name: duplicates}
      - gemsql.no_fuzzy_duplicates: {name: early_duplicates, arguments: {key: id}, config: {where: id < 16}}
    columns:
      - name: id
        data_tests:
          - gemsql.min_match_rate: {name: match_84, arguments: {to: ref('kept'), at_least: 0.84}}
          - gemsql.min_match_rate: {name: match_85, arguments: {to: ref('kept'), at_least: 0.85}}
      - name: telephone
        data_tests:
          - gemsql.min_fill_rate: {name: fill_84, arguments: {at_least: 0.84}}
          - gemsql.min_fill_rate: {name: fill_85, arguments: {at_least: 0.85}}
"""


def test_generic_tests_pass_and_fail_on_either_side_of_their_limits(project):
    """22 of the 26 payees have a supplier, and 22 have a telephone."""
    kept = "{{ gemsql.match(ref('payees'), ref('suppliers'), keep_unmatched=true) }}"
    use_models(project, {"kept.sql": kept, "checks.yml": CHECKS})
    project.build("--exclude-resource-type", "test")
    failures = {result.node.name: result.failures for result in project.dbt("test").result}

    assert failures == {
        "duplicates": 6,
        "early_duplicates": 0,
        "match_84": 0,
        "match_85": 1,
        "fill_84": 0,
        "fill_85": 1,
    }


def test_mistakes_name_their_fix(project, capsys):
    dedupe = "{{ gemsql.dedupe(ref('payees')) }}"
    use_models(
        project,
        {
            "a_view.sql": VIEW + dedupe,
            "inlined.sql": EPHEMERAL + dedupe,
            "reads_inlined.sql": VIEW + "from {{ ref('inlined') }}",
            "no_model.sql": "{{ gemsql.match(ref('payees'), ref('suppliers'), model=\"o'ther\") }}",
        },
    )
    results = project.build()

    assert "Add {{ config(materialized='table') }} to a_view" in results["a_view"].message
    assert "reads_inlined would be a view" in capsys.readouterr().out
    assert '"o\'ther" cannot name a model' in results["no_model"].message
