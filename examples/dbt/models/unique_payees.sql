-- A view is fine here: it reads a table, and calls nothing of gemsql's.
{{ config(materialized='view') }}

select * exclude (cluster_id) from {{ ref('payee_clusters') }} where id = cluster_id
