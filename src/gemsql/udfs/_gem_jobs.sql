-- The steps of a table function (bindings/duckdb/jobs.py). Those that they share are scalar macros, and none is volatile:
-- DuckDB will not expand a table macro inside itself, so two functions that shared one could not feed each other,
-- and it repeats whatever is volatile for each outer row of a correlated subquery.

-- Unquoted, 'a.csv' is first taken for a table csv, and DuckDB stumbles on the caller's Python module of that name.
-- A workbook's name becomes that of a Parquet file.
CREATE OR REPLACE TEMP MACRO _gem_source(x) AS
    CASE WHEN regexp_matches(x, '(?i)^[^"]*\.(csv|tsv|json|jsonl|ndjson|parquet|gz|zst|xls[xm](#.+)?)$')
    THEN '"' || _gem_readable(x, current_setting('enable_external_access')) || '"' ELSE x END;

-- A list of names, from one name or several.
CREATE OR REPLACE TEMP MACRO _gem_names(x) AS
    CASE WHEN typeof(x) = 'VARCHAR' THEN [x::VARCHAR] ELSE x::VARCHAR[] END;

-- The connection's transaction. What a stopped query leaves in it is freed when the next one calls a table function.
CREATE OR REPLACE TEMP MACRO _gem_scope() AS concat_ws('|', _gem_connection(), epoch_us(get_current_timestamp()));

CREATE OR REPLACE TEMP MACRO _gem_limits() AS [current_setting('memory_limit'), current_setting('temp_directory')];

-- Sends a row to Python, and gives its batch. `_gem_unique` keeps DuckDB from merging two scans of one table.
CREATE OR REPLACE TEMP MACRO _gem_send(number, x) AS
    _gem_receive(_gem_scope(), _gem_unique(), _gem_limits(), number, hash(x), x, _gem_json(x));

-- A table for `_gem_run`, from a CTE that holds its rows for the macro to use again:
--     SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
--     FROM query_table(_gem_source(name)) _gem_row
-- One more batch shows the columns, even of a table that has no rows. The count keeps it from being sent at planning.
CREATE OR REPLACE TEMP MACRO _gem_sent(_gem_name, _gem_cte) AS (
    SELECT {'name': _gem_name::VARCHAR, 'batches': list_append(
        list(DISTINCT _gem_batch),
        _gem_receive(
            _gem_scope(), _gem_unique(), _gem_limits(), -1, hash(count(*)),
            cast_to_type(NULL, any_value(_gem_row)), NULL::VARCHAR
        )
    )}
    FROM query_table(_gem_cte)
);

-- A table for `_gem_run` that only Python reads. Its name may be NULL.
CREATE OR REPLACE TEMP MACRO _gem_table(_gem_name) AS (
    WITH _gem_nothing AS (SELECT 0 AS nothing WHERE false),
    _gem_scan AS (
        SELECT row_number() OVER () - 1 AS _gem_n, _gem_row, _gem_send(_gem_n, _gem_row) AS _gem_batch
        FROM query_table(_gem_source(coalesce(_gem_name, '_gem_nothing'))) _gem_row
    )
    SELECT _gem_sent(_gem_name, '_gem_scan')
);

-- Runs a job to its end, and gives its handle. DuckDB can be interrupted between turns, and not inside a UDF.
CREATE OR REPLACE TEMP MACRO _gem_run(_gem_function, _gem_options, _gem_tables) AS (
    WITH RECURSIVE _gem_turns(_gem_job, _gem_done) AS (
        SELECT _gem_start(_gem_scope(), _gem_function, _gem_options, _gem_tables), false
        UNION ALL
        SELECT _gem_job, _gem_wait(_gem_scope(), _gem_job) FROM _gem_turns WHERE NOT _gem_done
    )
    SELECT _gem_job FROM _gem_turns WHERE _gem_done
);
