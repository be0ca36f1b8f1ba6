"""The code behind `gemsql.spark`."""
