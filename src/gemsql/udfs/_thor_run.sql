-- A table's columns, without reading a row. Arrow cannot tell UUID and JSON from text, so the types come as text too.
CREATE OR REPLACE TEMP MACRO _thor_shape(_thor_name) AS TABLE
WITH _thor_nothing AS (SELECT _thor_row FROM query_table(_gem_source(_thor_name)) _thor_row LIMIT 0)
SELECT {
    'name': _thor_name,
    'rows': (SELECT list(_thor_row) FROM _thor_nothing),
    'types': (SELECT [unpack(typeof(COLUMNS(*)))] FROM (SELECT unnest(first(_thor_row)) FROM _thor_nothing))
};

-- One row with a new job. Bad arguments and too many columns are refused here, before the tables fill the memory.
CREATE OR REPLACE TEMP MACRO _thor_plan(_thor_table, _thor_texts, _thor_arguments) AS TABLE
SELECT _thor_open(_gem_query(), (FROM _thor_shape(_thor_table)), (FROM _thor_shape(_thor_texts)), _thor_arguments);

-- A table's rows as (_thor_number, _thor_row), once the job is planned.
CREATE OR REPLACE TEMP MACRO _thor_read(_thor_name, _thor_planned) AS TABLE
SELECT n AS _thor_number, _gem_row AS _thor_row FROM _gem_numbered(_thor_name)
WHERE (FROM query_table(_thor_planned)) IS NOT NULL;

-- The same for documents, which are measured on their way in. COLUMNS must match something, whatever the name.
CREATE OR REPLACE TEMP MACRO _thor_read_documents(_thor_name, _thor_planned, _thor_text) AS TABLE
SELECT _thor_number, _thor_row FROM (
    SELECT _thor_number, _thor_row, _thor_admit(_gem_query(), (FROM query_table(_thor_planned)), list_last([unpack(strlen(
        COLUMNS(lambda _thor_column: lower(_thor_column) IN (lower(coalesce(_thor_text, '')), '_thor_number'))::VARCHAR
    ))])) AS _thor_admitted
    FROM (SELECT *, unnest(_thor_row) FROM _thor_read(_thor_name, _thor_planned))
) WHERE _thor_admitted;

-- The job behind thor_enrich and thor_extract. Its one row appears when all the documents have been read.
-- The first three arguments name the results of the steps above.
-- Every turn of the recursion waits briefly for the learning or reads one batch,
-- and DuckDB can be interrupted between turns.
CREATE OR REPLACE TEMP MACRO _thor_run(_thor_planned, _thor_table, _thor_texts, _thor_seeds) AS TABLE
WITH RECURSIVE
_thor_no_seeds AS (SELECT '' AS column_name, '' AS value WHERE false),
_thor_steps(_thor_job, _thor_done) AS (
    SELECT _thor_start(
        _gem_query(),
        (FROM query_table(_thor_planned)),
        (SELECT {'rows': list(_thor_row), 'numbers': list(_thor_number)} FROM query_table(_thor_table)),
        (SELECT {'rows': list(_thor_row), 'numbers': list(_thor_number)} FROM query_table(_thor_texts)),
        (SELECT list(_thor_seed) FROM query_table(_gem_source(coalesce(_thor_seeds, '_thor_no_seeds'))) _thor_seed)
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
