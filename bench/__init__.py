"""Measures olap_fdw beside DuckDB, ClickHouse and heap tables; see docs/benchmarks.md."""
