"""Training on compiled kernels, for processors with AMX."""
