{# thor_enrich: the table, with NULL cells filled. Further named arguments go to the SQL function. #}
{% macro enrich(table, documents, seeds=none, decisions=none, descriptions=none) %}
{{ gemsql._thor("thor_enrich", table, documents, {"seeds": seeds, "decisions": decisions}, descriptions, kwargs) }}
{% endmacro %}

{# thor_extract: the evidence for each value. #}
{% macro extract(table, documents, seeds=none, decisions=none, descriptions=none) %}
{{ gemsql._thor("thor_extract", table, documents, {"seeds": seeds, "decisions": decisions}, descriptions, kwargs) }}
{% endmacro %}

{% macro _thor(function, table, documents, others, descriptions, options) %}
{%- do gemsql._refuse_views() %}
{#- Under --empty and --sample, a ref() is a subquery. #}
{%- set is_named = table.identifier is defined and not table.is_cte and table.schema and (table | string)[0] != "(" %}
with _gemsql_table as (select * from {{ table }}),
{% for name, other in others.items() if other is not none %}_gemsql_{{ name }} as (select * from {{ other }}),{% endfor %}
_gemsql_documents as (select * from {{ documents }})
select * from {{ function }}(
    {#- A table that dbt knows goes by its own name, under which its columns' comments are found. #}
    {{ gemsql._constant(table | string) if is_named else "'_gemsql_table'" }},
    '_gemsql_documents'
    {%- for name, other in others.items() if other is not none %}, {{ name }} := '_gemsql_{{ name }}'{% endfor %}
    {%- if descriptions %}, descriptions := map(
        {{ gemsql._constant(descriptions.keys() | list) }}, {{ gemsql._constant(descriptions.values() | list) }}
    ){% endif %}{{ gemsql._named(options) }}
)
{% endmacro %}
