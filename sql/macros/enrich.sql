{# thor_enrich: the table, with NULL cells filled. Further named arguments go to the SQL function. #}
{% macro enrich(table, documents, seeds=none) %}
{{ gemsql._thor("thor_enrich", table, documents, seeds, kwargs) }}
{% endmacro %}

{# thor_extract: the evidence for each value. #}
{% macro extract(table, documents, seeds=none) %}
{{ gemsql._thor("thor_extract", table, documents, seeds, kwargs) }}
{% endmacro %}

{% macro _thor(function, table, documents, seeds, options) %}
{%- do gemsql._refuse_views() %}
with _gemsql_table as (select * from {{ table }}),
{% if seeds is not none %}_gemsql_seeds as (select * from {{ seeds }}),{% endif %}
_gemsql_documents as (select * from {{ documents }})
select * from {{ function }}(
    '_gemsql_table', '_gemsql_documents'{{ ", seeds := '_gemsql_seeds'" if seeds is not none }}{{ gemsql._named(options) }}
)
{% endmacro %}
