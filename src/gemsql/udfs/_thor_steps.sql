-- A NULL of the type of a table's rows, without reading one.
CREATE OR REPLACE TEMP MACRO _thor_shape(_thor_name) AS
    (SELECT any_value(_thor_row) FROM (SELECT _thor_row FROM query_table(_gem_source(_thor_name)) _thor_row LIMIT 0));

-- Every column's comment. Python picks those of the table, since it knows the ways to spell a table's name.
CREATE OR REPLACE TEMP MACRO _thor_comments() AS (
    SELECT list([
        database_name, schema_name, table_name, in_search_path(database_name, schema_name)::VARCHAR, column_name, comment
    ])
    FROM duckdb_columns() WHERE comment IS NOT NULL AND NOT internal
);

-- Arrow cannot tell UUID and JSON from text, so the table's types come as text too.
CREATE OR REPLACE TEMP MACRO _thor_options(
    _thor_table, subject, document_subject, text, columns, threshold, mode, method, descriptions, as_of, model, rejected
) AS {
    'types': (
        SELECT [unpack(typeof(COLUMNS(*)))]
        FROM (SELECT unnest(_thor_row) FROM (SELECT _thor_shape(_thor_table) AS _thor_row))
    ),
    'subject': subject::VARCHAR,
    'document_subject': document_subject::VARCHAR,
    'text': text::VARCHAR,
    'columns': columns,
    'threshold': threshold::DOUBLE,
    'mode': mode::VARCHAR,
    'method': method::VARCHAR,
    'descriptions': descriptions,
    'as_of': as_of::VARCHAR,
    'model': model::VARCHAR,
    'rejected': rejected::BOOLEAN,
    'table': _thor_table::VARCHAR,
    'comments': _thor_comments()
};

-- A cell, or its replacement, which comes as a list of texts. A column that has no type, being all NULL, becomes text.
CREATE OR REPLACE TEMP MACRO _thor_cell(_thor_old, _thor_texts) AS coalesce(
    cast_to_type(if(typeof(_thor_old) LIKE '%]', _thor_texts::VARCHAR, _thor_texts[1]), coalesce(_thor_old, '')),
    _thor_old
);
