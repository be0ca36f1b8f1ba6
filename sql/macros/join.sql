{# gem_join as (left_id, right_id, score). Further named arguments (how, top, within, meaning) go to the SQL function. #}
{% macro join(
    left, right, left_key="id", right_key="id", model=none, threshold=none, cardinality=none, ignore=[], decisions=none
) %}
select l.{{ gemsql._identifier(left_key) }} as left_id, r.{{ gemsql._identifier(right_key) }} as right_id, score
from ({{ gemsql._call(
    "gem_join", [left, right], {"decisions": decisions},
    dict(
        kwargs, left_key=left_key, right_key=right_key, model=model, threshold=threshold, cardinality=cardinality,
        ignore=[left_key, right_key] + gemsql._list(ignore)
    )
) }})
{% endmacro %}
