-- The same question for new payees only, on the stored model. Unmatched payees are kept, so they are not tried again.
-- After the suppliers or the model change, run this with --full-refresh.
{{ config(materialized='incremental') }}

with new_payees as (
    select * from {{ ref('payees') }}
    {% if is_incremental() %} where id not in (select left_id from {{ this }}) {% endif %}
)

select * from ({{ gemsql.match('new_payees', ref('suppliers'), model='suppliers', keep_unmatched=true) }})
