-- One row for each entity.
{{ gemsql.golden(ref('payee_entities')) }}
