"""Cross-lingual summarization. The `ncls` commands are the interface; the modules are private."""

__version__ = "0.1.0"
__all__ = ["__version__"]
