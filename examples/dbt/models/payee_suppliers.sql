-- Which supplier each payee is. It learns from the two tables at every run, and needs no stored model.
{{ gemsql.join(ref('payees'), ref('suppliers'), cardinality='many_to_one') }}
