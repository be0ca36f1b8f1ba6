"""The SQL macros, one file per public function."""
