"""Tables of results as CSV, xlsx or Parquet files."""
