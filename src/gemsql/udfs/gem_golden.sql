CREATE OR REPLACE TEMP MACRO gem_golden(
    clustered, "key" := NULL, newest := NULL, source := NULL, prefer := [], together := []
) AS TABLE
WITH _gem_rows AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(clustered)) _gem_row
),
-- For each row, whether its cluster takes each column from it.
_gem_found AS MATERIALIZED (
    FROM _gem_golden_rows(_gem_run(
        'gem_golden',
        {
            'key': "key"::VARCHAR, 'newest': newest::VARCHAR, 'source': source::VARCHAR, 'prefer': _gem_names(prefer),
            'together': together
        },
        {'table': _gem_sent(clustered, '_gem_rows')}
    ))
),
-- COLUMNS must match something, even when a name is wrong and Python will say so.
_gem_members AS (
    SELECT *, struct_extract_at(
        row(*COLUMNS(lambda _gem_c: lower(_gem_c) IN (lower(coalesce("key", 'id')), '_gem_cluster'))), 1
    ) AS _gem_key
    FROM (
        SELECT _gem_row.*, _gem_cluster, _gem_gives, struct_keys(_gem_row) AS _gem_names
        FROM _gem_rows JOIN _gem_found USING (_gem_n)
    )
)
SELECT
    any_value(if(
        _gem_gives[list_position(_gem_names, alias(COLUMNS(* EXCLUDE (_gem_cluster, _gem_gives, _gem_names, _gem_key))))],
        COLUMNS(* EXCLUDE (_gem_cluster, _gem_gives, _gem_names, _gem_key)), NULL
    )) AS '\0',
    list_sort(list(_gem_key), 'ASC') AS members
FROM _gem_members GROUP BY _gem_cluster ORDER BY min(_gem_key) ASC;
