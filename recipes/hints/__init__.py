"""Building the lists in ncls_cli/hints/data: make hints"""
