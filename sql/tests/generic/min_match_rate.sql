{# Fails when too few of the column's keys are in a table of matches. A row there without a score is no match. #}
{% test min_match_rate(model, column_name, to, at_least, field="left_id") %}
with _gemsql_matched as (select {{ gemsql._identifier(field) }} from {{ to }} where score is not null),
_gemsql_rows as (select coalesce({{ column_name }} in (from _gemsql_matched), false) as is_matched from {{ model }})
select count(*) as total_rows, avg(is_matched::int) as match_rate
from _gemsql_rows
having match_rate < {{ gemsql._share(at_least) }}
{% endtest %}
