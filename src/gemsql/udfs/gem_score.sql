CREATE OR REPLACE TEMP MACRO gem_score(a, b, model := NULL) AS
    _gem_score(_gem_call(a, b, model, NULL), _gem_content(a), _gem_record(a), _gem_content(b), _gem_record(b));
