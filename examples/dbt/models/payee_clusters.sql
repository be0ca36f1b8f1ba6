{{ gemsql.dedupe(ref('payees')) }}
