-- The text of the files that a pattern or a folder names: text, Markdown, HTML, PDF and .docx.
CREATE OR REPLACE TEMP MACRO thor_documents(pattern) AS TABLE
WITH _thor_files AS MATERIALIZED (
    FROM _thor_documents_rows(_gem_run(
        'thor_documents',
        {'pattern': pattern::VARCHAR, 'may_open_files': current_setting('enable_external_access')},
        {'nothing': _gem_table(NULL::VARCHAR)}
    ))
)
FROM _thor_files;
