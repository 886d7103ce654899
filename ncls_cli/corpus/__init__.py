"""Whole corpora: importing, filtering, splitting, sampling and counting them."""
