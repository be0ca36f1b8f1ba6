{# gem_dedupe: the table's rows and cluster_id. #}
{% macro dedupe(table, key=none, model=none, threshold=none, ignore=[]) %}
{%- do gemsql._refuse_views() %}
with _gemsql_table as (select * from {{ table }})
select * from gem_dedupe(
    '_gemsql_table'{{ gemsql._named({"key": key, "model": model, "threshold": threshold, "ignore": gemsql._list(ignore)}) }}
)
{% endmacro %}
