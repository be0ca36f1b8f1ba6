-- The evidence behind thor_enrich: one row for each mention of a value.
CREATE OR REPLACE TEMP MACRO thor_extract(
    table_name, documents, subject := NULL, document_subject := NULL, text := 'text', columns := NULL,
    seeds := NULL, threshold := NULL, mode := 'fill', method := 'default',
    descriptions := NULL, as_of := NULL, decisions := NULL, model := NULL, rejected := false
) AS TABLE
WITH
_thor_arguments AS MATERIALIZED (
    SELECT _thor_options(
        table_name, subject, document_subject, text, columns, threshold, mode, method, descriptions, as_of, model, rejected
    ) AS _thor_given
),
-- Bad arguments and too many columns are refused here, before the tables fill the memory.
_thor_plan AS MATERIALIZED (
    SELECT _thor_check(_thor_given, _thor_shape(table_name), _thor_shape(documents)) AS _thor_checked FROM _thor_arguments
),
_thor_rows AS MATERIALIZED (
    SELECT row_number() OVER () - 1 AS _thor_number, _gem_row, _gem_send(_thor_number, _gem_row) AS _gem_batch
    FROM query_table(_gem_source(table_name)) _gem_row WHERE (FROM _thor_plan)
),
-- Documents are measured before they are copied. COLUMNS must match something, whatever the name.
_thor_documents AS MATERIALIZED (
    SELECT _thor_number, _gem_row, _gem_send(_thor_number, _gem_row) AS _gem_batch
    FROM (
        SELECT _thor_number, _gem_row, _thor_admit(text::VARCHAR, list_max([unpack(strlen(
            COLUMNS(lambda _thor_column: lower(_thor_column) IN (lower(coalesce(text, '')), '_thor_checked'))::VARCHAR
        ))])) AS _thor_admitted
        FROM (
            SELECT row_number() OVER () - 1 AS _thor_number, (FROM _thor_plan) AS _thor_checked, _gem_row, _gem_row.*
            FROM query_table(_gem_source(documents)) _gem_row
        )
    ) WHERE _thor_admitted
),
_thor_found AS MATERIALIZED (
    FROM _thor_extract_rows(_gem_run('thor_extract', (FROM _thor_arguments), {
        'table': _gem_sent(table_name, '_thor_rows'), 'documents': _gem_sent(documents, '_thor_documents'),
        'seeds': _gem_table(seeds), 'decisions': _gem_table(decisions)
    }))
),
-- The subject in its own type. COLUMNS must match something, even when the name is wrong and Python will say so.
_thor_subjects AS (
    SELECT _thor_number, struct_extract_at(
        row(*COLUMNS(lambda _thor_name: lower(_thor_name) IN (lower(coalesce(subject, _thor_name)), '_thor_number'))), 1
    ) AS _thor_subject
    FROM (SELECT unnest(_gem_row), _thor_number FROM _thor_rows)
),
-- Documents that are nothing but text are told apart by their position.
_thor_sources AS (
    SELECT _thor_number, struct_pack(*COLUMNS(
        lambda _thor_name, _thor_place: lower(_thor_name) NOT IN (lower(coalesce(text, '')), '_thor_number')
            AND (_thor_name <> '_position' OR _thor_place = 2)
    )) AS _thor_source
    FROM (SELECT unnest(_gem_row), _thor_number + 1 AS _position, _thor_number FROM _thor_documents)
)
SELECT _thor_subject AS "subject", column_name, value, score, _thor_source AS document, span_start, span_end, nearest_seed,
    sentence, status
FROM _thor_found
JOIN _thor_subjects ON _thor_subjects._thor_number = _thor_found.row_number
JOIN _thor_sources ON _thor_sources._thor_number = _thor_found.document_number
ORDER BY document_number ASC, span_start ASC;
