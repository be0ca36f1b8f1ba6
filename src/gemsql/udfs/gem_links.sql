CREATE OR REPLACE TEMP MACRO gem_links(
    table_name, model := NULL, threshold := NULL, "key" := NULL, "ignore" := [], source := NULL,
    distinct_sources := [], merge_on := [], split_on := [], decisions := NULL, previous := NULL, meaning := NULL
) AS TABLE
WITH _gem_rows AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(table_name)) _gem_row
),
_gem_found AS MATERIALIZED (
    FROM _gem_links_rows(_gem_run(
        'gem_links',
        _gem_entity_options(model, threshold, "key", "ignore", source, distinct_sources, merge_on, split_on, meaning),
        {
            'table': _gem_sent(table_name, '_gem_rows'), 'decisions': _gem_table(decisions),
            'previous': _gem_table(previous)
        }
    ))
),
-- COLUMNS must match something, even when the name is wrong and Python will say so.
_gem_keys AS (
    SELECT _gem_n, struct_extract_at(
        row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN (lower(coalesce("key", 'id')), '_gem_n'))), 1
    ) AS _gem_key
    FROM (SELECT _gem_row.*, _gem_n FROM _gem_rows)
)
SELECT l._gem_key AS left_id, r._gem_key AS right_id, score, same_cluster, reason, fields
FROM _gem_found JOIN _gem_keys l ON l._gem_n = _gem_left JOIN _gem_keys r ON r._gem_n = _gem_right
ORDER BY _gem_place ASC;
