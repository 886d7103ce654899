"""Scripts, sentences, tokens and vocabularies."""
