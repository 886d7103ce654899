"""Corpora in their own formats, read as streams of records."""
