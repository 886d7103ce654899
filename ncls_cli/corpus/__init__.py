"""Whole corpora: statistics and samples."""
