"""Measurements of speed and quality. docs/benchmarks.md has the figures."""
