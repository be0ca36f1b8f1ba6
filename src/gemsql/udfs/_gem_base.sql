-- Arrow cannot show what a VARIANT or BIGNUM holds, so a value with one goes to Python as JSON too.
-- The condition is settled once, while the query is planned, and refuses a type that Arrow could not carry.
CREATE OR REPLACE TEMP MACRO _gem_json(x) AS CASE WHEN _gem_needs_json(typeof(x)) THEN to_json(x) END;

-- A value for Python.
CREATE OR REPLACE TEMP MACRO _gem_record(x) AS struct_pack(value := x, json := _gem_json(x));

-- A value's content as bytes. The empty text keeps it a BLOB, where a small value's sort key would be a number.
CREATE OR REPLACE TEMP MACRO _gem_content(x) AS
    CASE WHEN x IS NOT NULL THEN create_sort_key(x, 'ASC NULLS LAST', '', 'ASC NULLS LAST') END;

-- Stands for that content while a join lasts. hash() collides too often.
CREATE OR REPLACE TEMP MACRO _gem_key(x) AS unhex(md5(_gem_content(x)));

-- What chooses the model. It holds the arguments' types and not their values, so it belongs to neither join side.
CREATE OR REPLACE TEMP MACRO _gem_call(x, y, model_name, cut, join_name := NULL) AS
    struct_pack(
        transaction := txid_current(), name := join_name::VARCHAR, model := model_name::VARCHAR, threshold := cut::DOUBLE,
        types := [typeof(x), typeof(y)], a := cast_to_type(NULL, [x]), b := cast_to_type(NULL, [y])
    );

-- Names the running query, for state that must last exactly as long as it does.
CREATE OR REPLACE TEMP MACRO _gem_query() AS concat_ws('|', current_connection_id(), current_query_id());

-- Only gem_match names its query. That makes an expression volatile, so that WHERE cannot use its alias.
CREATE OR REPLACE TEMP MACRO _gem_join_name(x, y, model_name, cut) AS
    concat(_gem_query(), ' ', model_name, ' ', cut, ' ', md5(typeof(x)), md5(typeof(y)));

CREATE OR REPLACE TEMP MACRO _gem_join_call(x, y, model_name, cut) AS
    _gem_call(x, y, model_name, cut, _gem_join_name(x, y, model_name, cut));

-- Whether the boxes of x and y can overlap, by one test. In each dimension, test 0 is that x's low corner is not above
-- y's high one, and test 1 is the reverse, with both negated.
CREATE OR REPLACE TEMP MACRO _gem_overlap(call, x, y, dimension, test) AS
    _gem_edge(call, [dimension, test, 0], _gem_key(x), _gem_record(x))
        <= _gem_edge(call, [dimension, test, 1], _gem_key(y), _gem_record(y));
