"""What runs a network for a search: the compiled int8 kernels, or torch."""
