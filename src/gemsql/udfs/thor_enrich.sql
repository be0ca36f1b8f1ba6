-- The table, with NULL cells filled from the documents: same rows, order, columns and types.
CREATE OR REPLACE TEMP MACRO thor_enrich(
    table_name, documents, subject := NULL, document_subject := NULL, text := 'text', columns := NULL,
    seeds := NULL, threshold := NULL, mode := 'fill', method := 'default'
) AS TABLE
WITH
_thor_planned AS MATERIALIZED (
    FROM _thor_plan(table_name, documents, _thor_options(subject, document_subject, text, columns, threshold, mode, method))
),
_thor_rows AS MATERIALIZED (FROM _thor_read(table_name, '_thor_planned')),
_thor_documents AS MATERIALIZED (FROM _thor_read_documents(documents, '_thor_planned', text)),
_thor_changes AS MATERIALIZED (
    SELECT unnest(_thor_cells(_gem_query(), _thor_job), recursive := true)
    FROM _thor_run('_thor_planned', '_thor_rows', '_thor_documents', seeds)
),
_thor_joined AS (SELECT _thor_number, _thor_new, unnest(_thor_row) FROM _thor_rows LEFT JOIN _thor_changes USING (_thor_number))
SELECT _thor_cell(COLUMNS(* EXCLUDE (_thor_number, _thor_new)), _thor_new[alias(COLUMNS(* EXCLUDE (_thor_number, _thor_new)))])
    AS '\0'
FROM _thor_joined
ORDER BY _thor_number;
