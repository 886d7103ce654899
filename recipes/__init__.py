"""Scripts that turn public corpora into records, and measure models on them."""
