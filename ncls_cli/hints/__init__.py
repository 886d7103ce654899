"""Hints: a phrase's translation, which a model reads beside the phrase (Dinu et al. 2019)."""
