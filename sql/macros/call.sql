{# All rows of a table function. Its tables become CTEs, since under --empty a ref() is a subquery, not a name. #}
{% macro _call(function, tables, named_tables, options) %}
{%- do gemsql._refuse_views() %}
{%- set named_tables = named_tables.items() | rejectattr(1, "none") | list %}
with
{% for name, table in named_tables %}_gemsql_{{ name }} as (select * from {{ table }}),
{% endfor %}
{%- for table in tables %}_gemsql_table_{{ loop.index }} as (select * from {{ table }}){{ "," if not loop.last }}
{% endfor -%}
select * from {{ function }}(
    {% for table in tables %}'_gemsql_table_{{ loop.index }}'{{ ", " if not loop.last }}{% endfor %}
    {%- for name, table in named_tables %}, {{ name }} := '_gemsql_{{ name }}'{% endfor %}{{ gemsql._named(options) }}
)
{% endmacro %}
