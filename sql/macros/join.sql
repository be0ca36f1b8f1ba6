{# gem_join as (left_id, right_id, score). Inputs become CTEs, since under --empty a ref() is a subquery, not a name. #}
{% macro join(left, right, left_key="id", right_key="id", model=none, threshold=none, cardinality=none, ignore=[]) %}
{%- do gemsql._refuse_views() -%}
{%- set ignore = [left_key, right_key] + gemsql._list(ignore) %}
with _gemsql_left as (select * from {{ left }}),
_gemsql_right as (select * from {{ right }})
select l.{{ gemsql._identifier(left_key) }} as left_id, r.{{ gemsql._identifier(right_key) }} as right_id, score
from gem_join(
    '_gemsql_left', '_gemsql_right'
    {{- gemsql._named({"model": model, "threshold": threshold, "cardinality": cardinality, "ignore": ignore}) }}
)
{% endmacro %}
