{# gem_search for each row of a table, as (left_id, right_id, score). right_id is a key of the stored index. #}
{% macro search(table, index, key="id", k=1) %}
{%- do gemsql._refuse_views() %}
select left_id, hit.key as right_id, hit.score
from (
    select
        _gemsql_row.{{ gemsql._identifier(key) }} as left_id,
        unnest(gem_search({{ gemsql._constant(index) }}, _gemsql_row{{ gemsql._named({"k": k}) }})) as hit
    from (select * from {{ table }}) as _gemsql_row
)
{% endmacro %}
