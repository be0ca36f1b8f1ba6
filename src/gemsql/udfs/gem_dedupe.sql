CREATE OR REPLACE TEMP MACRO gem_dedupe(
    table_name, model := NULL, threshold := NULL, "key" := NULL, "ignore" := []
) AS TABLE
WITH _gem_rows AS MATERIALIZED (FROM _gem_read(table_name)),
_gem_clusters AS MATERIALIZED (
    SELECT unnest(_gem_clustered(_gem_query(), _gem_job), recursive := true)
    FROM _gem_awaited(_gem_start_dedupe(
        _gem_query(),
        (SELECT _gem_table(n, _gem_row) FROM _gem_rows),
        {
            'table': table_name, 'model': model::VARCHAR, 'threshold': threshold::DOUBLE,
            'key': "key"::VARCHAR, 'ignore': _gem_names("ignore")
        }
    ))
),
-- Each row's key or, where the table has none, its cluster's number.
_gem_keys AS (
    SELECT n, choices[1] AS row_key
    FROM (
        SELECT _gem_n AS n, row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN (lower(coalesce("key", 'id')), '_gem_cluster')))
        FROM (SELECT n AS _gem_n, _gem_row.*, cluster AS _gem_cluster FROM _gem_rows JOIN _gem_clusters USING (n))
    ) _gem_choices(n, choices)
)
SELECT _gem_row.*, min(row_key) OVER (PARTITION BY cluster) AS cluster_id
FROM _gem_rows JOIN _gem_clusters USING (n) JOIN _gem_keys USING (n)
ORDER BY n;
