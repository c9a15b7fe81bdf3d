"""One entry per rule: read Parquet, call the core, write Parquet."""
