"""Checkpoints in transformers' format, and the same checkpoints as models of ours."""
