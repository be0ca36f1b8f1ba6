purchasing:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: purchasing.duckdb
      threads: 4
      plugins: [{module: gemsql.bindings.dbt}]
