CREATE OR REPLACE TEMP MACRO gem_changes("before", "after", "key" := NULL) AS TABLE
WITH _gem_earlier AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source("before")) _gem_row
),
_gem_later AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source("after")) _gem_row
),
_gem_found AS MATERIALIZED (
    FROM _gem_changes_rows(_gem_run(
        'gem_changes',
        {'key': "key"::VARCHAR},
        {'before': _gem_sent("before", '_gem_earlier'), 'after': _gem_sent("after", '_gem_later')}
    ))
),
-- COLUMNS must match something, even when cluster_id is missing and Python will say so.
_gem_old_ids AS (
    SELECT _gem_n AS _gem_before,
        struct_extract_at(row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN ('cluster_id', '_gem_n'))), 1) AS _gem_old
    FROM (SELECT _gem_row.*, _gem_n FROM _gem_earlier)
),
_gem_new_ids AS (
    SELECT _gem_n AS _gem_after,
        struct_extract_at(row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN ('cluster_id', '_gem_n'))), 1) AS _gem_new
    FROM (SELECT _gem_row.*, _gem_n FROM _gem_later)
)
SELECT any_value(coalesce(_gem_new, cast_to_type(_gem_old, _gem_new))) AS cluster_id, change,
    list_sort(list_filter(list(_gem_old), lambda _gem_id: _gem_id IS NOT NULL), 'ASC') AS previous_ids
FROM _gem_found LEFT JOIN _gem_new_ids USING (_gem_after) LEFT JOIN _gem_old_ids USING (_gem_before)
GROUP BY change, _gem_after, if(_gem_after < 0, _gem_before, 0)
ORDER BY 1 ASC, 2 ASC;
