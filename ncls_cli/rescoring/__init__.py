"""The second stage: features of N-best lists, and the weights that mix them."""
