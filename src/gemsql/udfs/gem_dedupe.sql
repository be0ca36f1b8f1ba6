CREATE OR REPLACE TEMP MACRO gem_dedupe(
    table_name, model := NULL, threshold := NULL, "key" := NULL, "ignore" := [], source := NULL,
    distinct_sources := [], merge_on := [], split_on := [], decisions := NULL, previous := NULL, meaning := NULL
) AS TABLE
WITH _gem_rows AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(table_name)) _gem_row
),
_gem_clusters AS MATERIALIZED (
    FROM _gem_dedupe_rows(_gem_run(
        'gem_dedupe',
        _gem_entity_options(model, threshold, "key", "ignore", source, distinct_sources, merge_on, split_on, meaning),
        {
            'table': _gem_sent(table_name, '_gem_rows'), 'decisions': _gem_table(decisions),
            'previous': _gem_table(previous)
        }
    ))
),
-- The id that Python chose, or else the smallest key of the cluster or, where the table has no key, its number.
_gem_ids AS (
    SELECT _gem_n, coalesce(
        cast_to_type(_gem_id, _gem_choices[1]), min(_gem_choices[1]) OVER (PARTITION BY _gem_cluster)
    ) AS cluster_id
    FROM (
        SELECT _gem_n, _gem_cluster, _gem_id,
            row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN (lower(coalesce("key", 'id')), '_gem_cluster'))) AS _gem_choices
        FROM (SELECT _gem_n, _gem_row.*, _gem_cluster, _gem_id FROM _gem_rows JOIN _gem_clusters USING (_gem_n))
    )
)
SELECT _gem_row.*, cluster_id FROM _gem_rows JOIN _gem_ids USING (_gem_n) ORDER BY _gem_n ASC;
