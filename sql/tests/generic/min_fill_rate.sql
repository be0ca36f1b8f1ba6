{# Fails when too few of the column's cells have a value. #}
{% test min_fill_rate(model, column_name, at_least) %}
select *
from (select count(*) as total_rows, count({{ column_name }}) / nullif(count(*), 0) as fill_rate from {{ model }})
where fill_rate < {{ gemsql._share(at_least) }}
{% endtest %}
