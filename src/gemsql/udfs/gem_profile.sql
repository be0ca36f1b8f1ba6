CREATE OR REPLACE TEMP MACRO gem_profile(left_table, right_table := NULL) AS TABLE
FROM _gem_profile_rows(_gem_run(
    'gem_profile',
    {'names': [left_table::VARCHAR, right_table::VARCHAR]},
    {'left': _gem_table(left_table), 'right': _gem_table(right_table)}
));
