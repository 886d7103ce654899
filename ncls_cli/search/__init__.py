"""Beam search and its options."""
