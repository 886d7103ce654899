"""The second stage: features of N-best lists, and the weights that mix them."""

from pathlib import Path

DEFAULT_FILE = Path("reranker.safetensors")
