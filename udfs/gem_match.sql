-- Equal to gem_score(a, b) >= threshold. The other terms never change that; they index a join (matching/boxes.py).
CREATE OR REPLACE TEMP MACRO gem_match(a, b, model := NULL, threshold := NULL) AS
    -- A join asks about one or two pairs at a time, so the index is asked first, with as little as possible to pass.
    coalesce(
        _gem_recall(_gem_join_name(a, b, model, threshold), _gem_key(a), _gem_key(b)),
        _gem_decide(_gem_join_call(a, b, model, threshold), _gem_key(a), _gem_record(a), _gem_key(b), _gem_record(b))
    )
    -- Always 0 = 0, which selects the hash join. DuckDB's inequality join drops rows from SEMI and ANTI joins.
    AND _gem_zero(a IS NULL) = _gem_zero(b IS NULL)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 2)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 3)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 4)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 5);
