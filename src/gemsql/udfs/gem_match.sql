-- Equal to gem_score(a, b) >= threshold. The other terms never change that; they index a join (matching/join_index.py).
CREATE OR REPLACE TEMP MACRO gem_match(a, b, model := NULL, threshold := NULL) AS
    -- A join asks about one or two pairs at a time, so the index is asked first, with as little as possible to pass.
    coalesce(
        _gem_recall(_gem_join_name(a, b, model, threshold), _gem_key(a), _gem_key(b)),
        _gem_decide(_gem_join_call(a, b, model, threshold), _gem_key(a), _gem_record(a), _gem_key(b), _gem_record(b))
    )
    -- Always 0 = 0, which selects the hash join. DuckDB's inequality join drops rows from SEMI and ANTI joins.
    AND _gem_zero(a IS NULL) = _gem_zero(b IS NULL)
    -- The order matters: one test rules out half of the pairs, and the two of one dimension nearly all.
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 0, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 0, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 1, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 1, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 2, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 2, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 3, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 3, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 4, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 4, 1)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 5, 0)
    AND _gem_overlap(_gem_join_call(a, b, model, threshold), a, b, 5, 1);
