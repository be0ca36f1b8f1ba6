{# Fails with each row that has a near duplicate. dbt takes the name `model`, so the stored model is `matcher`. #}
{% test no_fuzzy_duplicates(model, key=none, matcher=none, threshold=none, ignore=[]) %}
select *
from ({{ gemsql.dedupe(model, key, matcher, threshold, ignore) }})
qualify count(*) over (partition by cluster_id) > 1
{% endtest %}
