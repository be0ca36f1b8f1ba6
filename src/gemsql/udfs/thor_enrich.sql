-- The table, with NULL cells filled from the documents: same rows, order, columns and types.
CREATE OR REPLACE TEMP MACRO thor_enrich(
    table_name, documents, subject := NULL, document_subject := NULL, text := 'text', columns := NULL,
    seeds := NULL, threshold := NULL, mode := 'fill', method := 'default',
    descriptions := NULL, as_of := NULL, decisions := NULL, model := NULL
) AS TABLE
WITH
_thor_arguments AS MATERIALIZED (
    SELECT _thor_options(
        table_name, subject, document_subject, text, columns, threshold, mode, method, descriptions, as_of, model, false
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
_thor_changes AS MATERIALIZED (
    FROM _thor_enrich_rows(_gem_run('thor_enrich', (FROM _thor_arguments), {
        'table': _gem_sent(table_name, '_thor_rows'), 'documents': _gem_sent(documents, '_thor_documents'),
        'seeds': _gem_table(seeds), 'decisions': _gem_table(decisions)
    }))
),
_thor_joined AS (SELECT _thor_number, _thor_new, unnest(_gem_row) FROM _thor_rows LEFT JOIN _thor_changes USING (_thor_number))
SELECT _thor_cell(COLUMNS(* EXCLUDE (_thor_number, _thor_new)), _thor_new[alias(COLUMNS(* EXCLUDE (_thor_number, _thor_new)))])
    AS '\0'
FROM _thor_joined
ORDER BY _thor_number ASC;
