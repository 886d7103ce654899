"""Decoding and training beside CTranslate2 and transformers: python -m benchmarks.speed"""
