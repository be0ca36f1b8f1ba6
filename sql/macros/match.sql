{# The plain join as (left_id, right_id, score). Other rows never change a pair's score, so it suits increments. #}
{% macro match(left, right, left_key="id", right_key="id", model=none, threshold=none, keep_unmatched=false) %}
{%- do gemsql._refuse_views() %}
select
    _gemsql_left.{{ gemsql._identifier(left_key) }} as left_id,
    _gemsql_right.{{ gemsql._identifier(right_key) }} as right_id,
    nullif(gem_score(_gemsql_left, _gemsql_right{{ gemsql._named({"model": model}) }}), 0) as score
from (select * from {{ left }}) as _gemsql_left
{{ "left" if keep_unmatched else "inner" }} join (select * from {{ right }}) as _gemsql_right
    on gem_match(_gemsql_left, _gemsql_right{{ gemsql._named({"model": model, "threshold": threshold}) }})
{% endmacro %}
