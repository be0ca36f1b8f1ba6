models:
  - name: unique_payees
    data_tests:
      - gemsql.no_fuzzy_duplicates
    columns:
      - name: id
        data_tests:
          - gemsql.min_match_rate:
              arguments: {to: ref('payee_suppliers'), at_least: 0.75}

  - name: products_filled
    columns:
      - name: material
        data_tests:
          - gemsql.min_fill_rate:
              arguments: {at_least: 0.9}
