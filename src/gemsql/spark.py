"""Matching and NULL filling on Spark DataFrames."""

from gemsql.bindings.spark.dedupe import dedupe
from gemsql.bindings.spark.enrich import enrich
from gemsql.bindings.spark.join import join

__all__ = ["dedupe", "enrich", "join"]
