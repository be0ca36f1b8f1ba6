{# gem_dedupe: the table's rows and cluster_id. Further named arguments (the rules, meaning) go to the SQL function. #}
{% macro dedupe(table, key=none, model=none, threshold=none, ignore=[], decisions=none, previous=none) %}
{{ gemsql._call(
    "gem_dedupe", [table], {"decisions": decisions, "previous": previous},
    dict(kwargs, key=key, model=model, threshold=threshold, ignore=gemsql._list(ignore))
) }}
{% endmacro %}

{# gem_links: why rows are together or apart. It takes the same arguments. #}
{% macro links(table, key=none, model=none, threshold=none, ignore=[], decisions=none, previous=none) %}
{{ gemsql._call(
    "gem_links", [table], {"decisions": decisions, "previous": previous},
    dict(kwargs, key=key, model=model, threshold=threshold, ignore=gemsql._list(ignore))
) }}
{% endmacro %}
