"""Implements the metrics of docs/metrics.md without optimization, as a test reference."""
