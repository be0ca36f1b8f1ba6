-- A value for Python. Arrow cannot show what a VARIANT or BIGNUM holds, so those come as JSON too.
CREATE OR REPLACE TEMP MACRO _gem_record(x) AS
    struct_pack(value := x, json := CASE WHEN regexp_matches(typeof(x), 'VARIANT|BIGNUM') THEN to_json(x) END);

-- A value's content as bytes. The empty text keeps it a BLOB, where a small value's sort key would be a number.
CREATE OR REPLACE TEMP MACRO _gem_content(x) AS
    CASE WHEN x IS NOT NULL THEN create_sort_key(x, 'ASC NULLS LAST', '', 'ASC NULLS LAST') END;

-- Stands for that content while a join lasts. hash() collides too often.
CREATE OR REPLACE TEMP MACRO _gem_key(x) AS unhex(md5(_gem_content(x)));

-- What chooses the model. It holds the arguments' types and not their values, so it belongs to neither join side.
CREATE OR REPLACE TEMP MACRO _gem_call(x, y, model_name, cut, join_name := NULL) AS
    struct_pack(
        transaction := txid_current(), name := join_name::VARCHAR, model := model_name::VARCHAR, threshold := cut::DOUBLE,
        types := [typeof(x), typeof(y)], a := cast_to_type(NULL, [x]), b := cast_to_type(NULL, [y])
    );

-- Only gem_match names its query. That makes an expression volatile, so that WHERE cannot use its alias.
CREATE OR REPLACE TEMP MACRO _gem_join_name(x, y, model_name, cut) AS
    concat(_gem_query(), ' ', model_name, ' ', cut, ' ', md5(typeof(x)), md5(typeof(y)));

CREATE OR REPLACE TEMP MACRO _gem_join_call(x, y, model_name, cut) AS
    _gem_call(x, y, model_name, cut, _gem_join_name(x, y, model_name, cut));

-- Whether the boxes of x and y can overlap, by one test. In each dimension, test 0 is that x's low corner is not above
-- y's high one, and test 1 is the reverse, with both negated.
CREATE OR REPLACE TEMP MACRO _gem_overlap(call, x, y, dimension, test) AS
    _gem_edge(call, [dimension, test, 0], _gem_key(x), _gem_record(x))
        <= _gem_edge(call, [dimension, test, 1], _gem_key(y), _gem_record(y));

-- Unquoted, 'a.csv' is first taken for a table csv, and DuckDB stumbles on the caller's Python module of that name.
CREATE OR REPLACE TEMP MACRO _gem_source(x) AS
    CASE WHEN regexp_matches(x, '(?i)^[^"]*\.(csv|tsv|json|jsonl|ndjson|parquet|gz|zst)$') THEN '"' || x || '"' ELSE x END;

-- A table's rows, numbered, each as one struct.
CREATE OR REPLACE TEMP MACRO _gem_numbered(_gem_name) AS TABLE
    SELECT row_number() OVER () AS n, _gem_row FROM query_table(_gem_source(_gem_name)) _gem_row;

-- The same, for a table to match.
CREATE OR REPLACE TEMP MACRO _gem_read(_gem_name) AS TABLE
    FROM _gem_numbered(_gem_name) WHERE _gem_fits(cast_to_type(NULL, [_gem_row]));

-- All of those rows as one value.
CREATE OR REPLACE TEMP MACRO _gem_table(number, x) AS
    list(struct_pack(n := number, tie_break := hash(x), record := _gem_record(x)));

-- A list of names, from one name or several.
CREATE OR REPLACE TEMP MACRO _gem_names(x) AS
    CASE WHEN typeof(x) = 'VARCHAR' THEN [x::VARCHAR] ELSE x::VARCHAR[] END;

-- One row with the job's name, once it has ended. DuckDB can be interrupted between turns, and not inside a UDF.
CREATE OR REPLACE TEMP MACRO _gem_awaited(_gem_started) AS TABLE
WITH RECURSIVE _gem_turns(_gem_job, _gem_done) AS (
    SELECT _gem_started, false
    UNION ALL
    SELECT _gem_job, _gem_wait(_gem_query(), _gem_job) FROM _gem_turns WHERE NOT _gem_done
)
SELECT _gem_job FROM _gem_turns WHERE _gem_done;
