{# gem_golden: one row for each cluster. Further named arguments go to the SQL function. #}
{% macro golden(clustered, key=none) %}
{{ gemsql._call("gem_golden", [clustered], {}, dict(kwargs, key=key)) }}
{% endmacro %}
