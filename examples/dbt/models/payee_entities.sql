-- Every run sees all payees, and this model's last result gives each entity the id that it had.
-- A full refresh would forget those ids, so the model ignores one. The hook drops the payees that have left.
{{ config(
    materialized='incremental', unique_key='id', full_refresh=false,
    post_hook="{% if not flags.EMPTY %} delete from {{ this }} where id not in (select id from {{ ref('payees') }}) {% endif %}"
) }}

{{ gemsql.dedupe(ref('payees'), merge_on=['telephone'], previous=this if is_incremental() else none) }}
