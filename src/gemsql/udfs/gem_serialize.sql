CREATE OR REPLACE TEMP MACRO gem_serialize(x) AS _gem_serialize(CASE WHEN x IS NOT NULL THEN to_json(x) END);
