"""The tables that `gemsql demo` runs on."""
