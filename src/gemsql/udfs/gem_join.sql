CREATE OR REPLACE TEMP MACRO gem_join(
    left_table, right_table, model := NULL, threshold := NULL, cardinality := 'auto', "ignore" := []
) AS TABLE
WITH _gem_left AS MATERIALIZED (FROM _gem_read(left_table)),
_gem_right AS MATERIALIZED (FROM _gem_read(right_table)),
_gem_pairs AS MATERIALIZED (
    SELECT unnest(_gem_joined(_gem_query(), _gem_job), recursive := true)
    FROM _gem_awaited(_gem_start_join(
        _gem_query(),
        (SELECT _gem_table(n, _gem_row) FROM _gem_left),
        (SELECT _gem_table(n, _gem_row) FROM _gem_right),
        {
            'tables': [left_table, right_table], 'model': model::VARCHAR, 'threshold': threshold::DOUBLE,
            'cardinality': cardinality::VARCHAR, 'ignore': _gem_names("ignore")
        }
    ))
)
SELECT _gem_left._gem_row AS l, _gem_right._gem_row AS r, _gem_pairs.score
FROM _gem_pairs
JOIN _gem_left ON _gem_left.n = _gem_pairs.l
JOIN _gem_right ON _gem_right.n = _gem_pairs.r;
