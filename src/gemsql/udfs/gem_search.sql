-- A UDF has one return type, so the keys come as text. The index says, while the query is planned, what they are.
CREATE OR REPLACE TEMP MACRO gem_search(index_name, record, k := 5) AS cast_to_type(
    _gem_search(index_name::VARCHAR, k::BIGINT, record, _gem_json(record)),
    struct_extract(
        {'integer': NULL::STRUCT("key" BIGINT, score DOUBLE)[], 'text': NULL::STRUCT("key" VARCHAR, score DOUBLE)[]},
        _gem_key_kind(index_name::VARCHAR)
    )
);
