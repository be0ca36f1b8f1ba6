-- The job behind thor_enrich and thor_extract. Its one row appears when all the documents have been read.
-- The first two arguments name tables of (_thor_number, _thor_row).
-- Every turn of the recursion reads one batch, and DuckDB can be interrupted between turns.
CREATE OR REPLACE TEMP MACRO _thor_run(_thor_table, _thor_texts, _thor_seeds, _thor_arguments) AS TABLE
WITH RECURSIVE
_thor_no_seeds AS (SELECT '' AS column_name, '' AS value WHERE false),
_thor_steps(_thor_job, _thor_done) AS (
    SELECT _thor_start(
        _gem_query(),
        (SELECT {'rows': list(_thor_row), 'numbers': list(_thor_number)} FROM query_table(_thor_table)),
        (SELECT {'rows': list(_thor_row), 'numbers': list(_thor_number)} FROM query_table(_thor_texts)),
        (SELECT list(_thor_seed) FROM query_table(coalesce(_thor_seeds, '_thor_no_seeds')) _thor_seed),
        -- Arrow cannot tell UUID and JSON from text.
        (SELECT [unpack(typeof(COLUMNS(*)))] FROM (SELECT unnest(first(_thor_row)) FROM (FROM query_table(_thor_table) LIMIT 1))),
        _thor_arguments
    ), false
    UNION ALL
    SELECT _thor_job, _thor_step(_gem_query(), _thor_job) FROM _thor_steps WHERE NOT _thor_done
)
SELECT _thor_job FROM _thor_steps WHERE _thor_done;

CREATE OR REPLACE TEMP MACRO _thor_options(subject, document_subject, text, columns, threshold, mode, method) AS {
    'subject': subject::VARCHAR,
    'document_subject': document_subject::VARCHAR,
    'text': text::VARCHAR,
    'columns': columns,
    'threshold': threshold::DOUBLE,
    'mode': mode::VARCHAR,
    'method': method::VARCHAR
};

-- A cell, or its replacement, which comes as a list of texts. A column that has no type, being all NULL, becomes text.
CREATE OR REPLACE TEMP MACRO _thor_cell(_thor_old, _thor_texts) AS coalesce(
    cast_to_type(if(typeof(_thor_old) LIKE '%]', _thor_texts::VARCHAR, _thor_texts[1]), coalesce(_thor_old, '')),
    _thor_old
);
