name: purchasing
config-version: 2
profile: purchasing

flags:
  send_anonymous_usage_stats: false

models:
  purchasing:
    +materialized: table
