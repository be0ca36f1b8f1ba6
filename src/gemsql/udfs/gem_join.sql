CREATE OR REPLACE TEMP MACRO gem_join(
    left_table, right_table, model := NULL, threshold := NULL, cardinality := 'auto', "ignore" := [], how := 'inner',
    top := NULL, "within" := [], decisions := NULL, left_key := NULL, right_key := NULL, meaning := NULL
) AS TABLE
WITH _gem_left AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(left_table)) _gem_row
),
_gem_right AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(right_table)) _gem_row
),
_gem_pairs AS MATERIALIZED (
    FROM _gem_join_rows(_gem_run(
        'gem_join',
        {
            'model': model::VARCHAR, 'threshold': threshold::DOUBLE, 'cardinality': cardinality::VARCHAR,
            'ignore': _gem_names("ignore"), 'how': how::VARCHAR, 'top': top::BIGINT, 'within': "within",
            'left_key': left_key::VARCHAR, 'right_key': right_key::VARCHAR, 'meaning': meaning::BOOLEAN
        },
        {
            'left': _gem_sent(left_table, '_gem_left'), 'right': _gem_sent(right_table, '_gem_right'),
            'decisions': _gem_table(decisions)
        }
    ))
)
SELECT _gem_left._gem_row AS l, _gem_right._gem_row AS r, _gem_pairs.score
FROM _gem_pairs
LEFT JOIN _gem_left ON _gem_left._gem_n = _gem_pairs.l
LEFT JOIN _gem_right ON _gem_right._gem_n = _gem_pairs.r;
