"""Experiments: named systems on named test sets, from a file to the tables of a paper."""
