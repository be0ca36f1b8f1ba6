CREATE OR REPLACE TEMP MACRO gem_sheet(path) AS TABLE FROM query_table(_gem_source(path::VARCHAR));
