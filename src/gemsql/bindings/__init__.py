"""Thin adapters from DuckDB, dbt and Spark to the cores."""
