-- The evidence behind thor_enrich: one row for each mention of a value.
CREATE OR REPLACE TEMP MACRO thor_extract(
    table_name, documents, subject := NULL, document_subject := NULL, text := 'text', columns := NULL,
    seeds := NULL, threshold := NULL, mode := 'fill', method := 'default'
) AS TABLE
WITH
_thor_planned AS MATERIALIZED (
    FROM _thor_plan(table_name, documents, _thor_options(subject, document_subject, text, columns, threshold, mode, method))
),
_thor_rows AS MATERIALIZED (FROM _thor_read(table_name, '_thor_planned')),
_thor_documents AS MATERIALIZED (FROM _thor_read_documents(documents, '_thor_planned', text)),
_thor_found AS MATERIALIZED (
    SELECT unnest(_thor_evidence(_gem_query(), _thor_job), recursive := true)
    FROM _thor_run('_thor_planned', '_thor_rows', '_thor_documents', seeds)
),
-- The subject in its own type. COLUMNS must match something, even when the name is wrong and Python will say so.
_thor_subjects AS (
    SELECT _thor_number, struct_extract_at(
        row(*COLUMNS(lambda _thor_name: lower(_thor_name) IN (lower(coalesce(subject, _thor_name)), '_thor_number'))), 1
    ) AS _thor_subject
    FROM (SELECT unnest(_thor_row), _thor_number FROM _thor_rows)
),
-- Documents that are nothing but text are told apart by their position.
_thor_sources AS (
    SELECT _thor_number, struct_pack(*COLUMNS(
        lambda _thor_name, _thor_place: lower(_thor_name) NOT IN (lower(coalesce(text, '')), '_thor_number')
            AND (_thor_name <> '_position' OR _thor_place = 2)
    )) AS _thor_source
    FROM (SELECT unnest(_thor_row), _thor_number AS _position, _thor_number FROM _thor_documents)
)
SELECT _thor_subject AS "subject", column_name, value, score, _thor_source AS document, span_start, span_end, nearest_seed
FROM _thor_found
JOIN _thor_subjects ON _thor_subjects._thor_number = _thor_found.row_number
JOIN _thor_sources ON _thor_sources._thor_number = _thor_found.document_number
ORDER BY document_number, span_start;
