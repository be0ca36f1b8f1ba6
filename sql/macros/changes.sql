{# gem_changes: what happened to each cluster between two results of gemsql.dedupe. #}
{% macro changes(before, after, key=none) %}
{{ gemsql._call("gem_changes", [before, after], {}, {"key": key}) }}
{% endmacro %}
