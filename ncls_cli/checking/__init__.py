"""Comparing an output with its source, across languages, for signs that it cannot be trusted."""
