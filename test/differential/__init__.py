"""Generates tables and queries from a seed, and compares olap's answers with a heap twin's."""
