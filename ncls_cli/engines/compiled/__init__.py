"""int8 inference on a CPU, through the C kernels in c/. Without them, torch does the same work."""
